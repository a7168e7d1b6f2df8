algorithm: ppo
timesteps: 40_000
hyperparameters:
  gamma: 0.95
