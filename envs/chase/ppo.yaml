algorithm: ppo
timesteps: 300_000
hyperparameters:
  gamma: 0.95
