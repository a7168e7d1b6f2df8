algorithm: ppo
timesteps: 80_000
env:
  instances: 4
hyperparameters:
  gamma: 0.95
  gae_lambda: 0.9
  learning_rate: 3e-4
  n_epochs: 4
  ent_coef: 0.01
