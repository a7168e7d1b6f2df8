algorithm: ppo
timesteps: 500_000
normalize: false
self_play:
  snapshot_steps: 25_000
  latest_share: 0.1
hyperparameters:
  learning_rate: lin_3e-3
  n_steps: 16
  ent_coef: 0.05
  policy_kwargs: {net_arch: [128, 128], activation_fn: relu}
