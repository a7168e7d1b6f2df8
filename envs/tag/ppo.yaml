algorithm: ppo
timesteps: 350_000
hyperparameters:
  gamma: 0.95
policies:
  runner:
    hyperparameters: {ent_coef: 0.01}
