algorithm: ppo
timesteps: 400_000
hyperparameters:
  gamma: 0.95
policies:
  runner:
    hyperparameters: {ent_coef: 0.01}
