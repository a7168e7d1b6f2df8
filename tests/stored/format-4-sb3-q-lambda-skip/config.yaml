format: 1
trainer: sb3
algorithm: q_lambda
timesteps: 64
seed: 0
device: auto
normalize: true
checkpoint_seconds: 60.0
keep_checkpoints: 5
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
  learning_rate: 0.002
  gamma: 0.961
  lambda_: 0.85
  weight_decay: 0.3
  tau: 0.002
  buffer_size: 300000
  learning_starts: 8
  batch_size: 8
  train_freq: 16
  gradient_steps: 2
  early_update_factor: 1.0
  novelty_bonus: 3.0
  exploration_steps: 20000
  exploration_final_eps: 0.02
  policy_kwargs:
    net_arch:
    - 4
    activation_fn: silu
    skip_connection: true
    sets:
      velocity: 1
  initial_gamma: 0.805
versions:
  game: '82256006e1'
  gdrl: 0.3.0
  stable-baselines3: 2.9.2
  torch: 2.13.0+cpu
  python: 3.11.7
  engine: Godot 4.6.3-stable (debian4.6.3+ds-2)
