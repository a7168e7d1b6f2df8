algorithm: ppo
timesteps: 500_000
normalize: false
self_play:
  pool_size: 8
  snapshot_steps: 40_000
hyperparameters:
  n_steps: 16
  ent_coef: 0.05
  policy_kwargs: {net_arch: [128, 128], activation_fn: relu}
