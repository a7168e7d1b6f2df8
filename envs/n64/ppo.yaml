algorithm: ppo
timesteps: 20_000
hyperparameters:
  gamma: 0.95
  learning_rate: 1e-3
  n_steps: 128
  batch_size: 64
  n_epochs: 4
  gae_lambda: 0.95
