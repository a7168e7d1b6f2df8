trainer: rllib
algorithm: ppo
timesteps: 700_000
normalize: false
self_play:
  pool_size: 8
  snapshot_steps: 40_000
hyperparameters:
  lr: 2e-3
  entropy_coeff: 0.05
  model: {fcnet_hiddens: [128, 128], fcnet_activation: relu}
