format: 1
trainer: sb3
algorithm: sac
timesteps: 64
seed: 0
device: auto
normalize: true
checkpoint_seconds: 60.0
env:
  example: chase
  instances: 1
  action_repeat: 8
  params:
    arenas: 2
  timeout: 60.0
  max_restarts: 5
  host: 127.0.0.1
  port: 11008
hyperparameters:
  learning_rate: 0.001
  gamma: 0.95
  buffer_size: 300000
  learning_starts: 32
  batch_size: 8
  train_freq: 4
  gradient_steps: 1
  policy_kwargs:
    net_arch:
    - 4
    activation_fn: relu
  tau: 0.01
  ent_coef: auto_0.1
  n_steps: 2
versions:
  gdrl: 0.1.0
  stable-baselines3: 2.9.2
  torch: 2.13.0+cpu
  python: 3.11.7
  engine: Godot 4.6.3-stable (debian4.6.3+ds-2)
