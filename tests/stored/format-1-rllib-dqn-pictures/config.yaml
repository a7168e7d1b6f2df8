format: 1
trainer: rllib
algorithm: dqn
timesteps: 16
seed: 0
device: auto
normalize: true
checkpoint_seconds: 60.0
env:
  instances: 1
  action_repeat: 3
  params:
    agents: 4
    case: thumbnail
    keys:
    - pick
  timeout: 60.0
  max_restarts: 5
  host: 127.0.0.1
  port: 11008
hyperparameters:
  lr: 0.0003
  gamma: 0.99
  train_batch_size_per_learner: 8
  num_steps_sampled_before_learning_starts: 8
  capacity: 100000
  training_intensity: 8.0
  model:
    fcnet_hiddens:
    - 4
    fcnet_activation: relu
  target_network_update_freq: 1000
versions:
  gdrl: 0.1.0
  ray: 2.61.0
  torch: 2.13.0+cpu
  python: 3.11.7
  engine: Godot 4.6.3-stable (debian4.6.3+ds-2)
