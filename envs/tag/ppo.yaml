algorithm: ppo
timesteps: 400_000
policies:
  runner:
    hyperparameters: {ent_coef: 0.01}
