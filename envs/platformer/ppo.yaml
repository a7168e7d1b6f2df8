algorithm: ppo
timesteps: 600_000
hyperparameters:
  gamma: 0.98
