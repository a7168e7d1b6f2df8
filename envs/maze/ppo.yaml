algorithm: ppo
timesteps: 300_000
levels:
  train: 0-9999
  test: 100000-100099
