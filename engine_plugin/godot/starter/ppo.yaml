timesteps: 50_000
hyperparameters:
  gamma: 0.9
