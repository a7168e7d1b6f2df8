algorithm: ppo
timesteps: 300_000
levels:
  train: 0-9999
  test: 100000-100099
hyperparameters:
  gamma: 0.95
  ent_coef: 0.01
