timesteps: 30_000
hyperparameters:
  gamma: 0.95
