format: 1
trainer: rllib
algorithm: ppo
timesteps: 128
seed: 0
device: auto
normalize: true
checkpoint_seconds: 60.0
env:
  example: tictactoe
  instances: 1
  action_repeat: 1
  params:
    arenas: 2
  timeout: 60.0
  max_restarts: 5
  host: 127.0.0.1
  port: 11008
hyperparameters:
  lr: lin_3e-3
  gamma: 0.99
  entropy_coeff: 0.05
  model:
    fcnet_hiddens:
    - 4
    fcnet_activation: relu
    log_std_init: -0.5
  train_batch_size_per_learner: 64
  minibatch_size: 64
  num_epochs: 6
  lambda_: 0.95
  clip_param: 0.2
  use_kl_loss: false
  vf_loss_coeff: 0.5
  vf_clip_param: 1000000.0
  grad_clip: 1.0
  rollout_fragment_length: 16
self_play:
  pool_size: 20
  snapshot_steps: 50
  latest_share: 0.1
versions:
  gdrl: 0.1.0
  ray: 2.61.0
  torch: 2.13.0+cpu
  python: 3.11.7
  engine: Godot 4.6.3-stable (debian4.6.3+ds-2)
