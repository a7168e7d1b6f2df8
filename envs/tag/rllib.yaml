trainer: rllib
algorithm: ppo
timesteps: 600_000
hyperparameters:
  gamma: 0.95
policies:
  runner:
    hyperparameters: {entropy_coeff: 0.01}
