algorithm: ppo
timesteps: 300_000
levels:
  train: 0-199
  test: 1000-1099
  evaluate_steps: 100_000
  evaluate_levels: 50
  sample: true
