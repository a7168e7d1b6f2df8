algorithm: ppo
timesteps: 400_000
hyperparameters:
  gamma: 0.98
