format: 1
trainer: sb3
algorithm: q_lambda
timesteps: 32
seed: 0
device: auto
normalize: true
checkpoint_seconds: 60.0
keep_checkpoints: 5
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
  learning_rate: 0.0005
  gamma: 0.985
  lambda_: 0.85
  weight_decay: 0.3
  tau: 0.003
  buffer_size: 50000
  learning_starts: 8
  batch_size: 8
  train_freq: 2
  gradient_steps: 2
  exploration_steps: 20000
  exploration_final_eps: 0.02
  policy_kwargs:
    net_arch:
    - 4
    activation_fn: silu
versions:
  game: unknown
  gdrl: 0.3.0
  stable-baselines3: 2.9.2
  torch: 2.13.0+cpu
  python: 3.11.7
  engine: Godot 4.6.3-stable (debian4.6.3+ds-2)
