format: 1
trainer: sb3
algorithm: ppo
timesteps: 128
seed: 0
device: auto
normalize: true
checkpoint_seconds: 60.0
env:
  example: tag
  instances: 1
  action_repeat: 6
  params:
    arenas: 2
  timeout: 60.0
  max_restarts: 5
  host: 127.0.0.1
  port: 11008
hyperparameters:
  learning_rate: 0.002
  gamma: 0.95
  n_steps: 16
  batch_size: 128
  n_epochs: 4
  gae_lambda: 0.95
  clip_range: 0.2
  ent_coef: 0.003
  policy_kwargs:
    net_arch:
    - 4
    activation_fn: tanh
    log_std_init: -0.5
policies:
  runner:
    hyperparameters:
      ent_coef: 0.01
versions:
  gdrl: 0.1.0
  stable-baselines3: 2.9.2
  torch: 2.13.0+cpu
  python: 3.11.7
  engine: Godot 4.6.3-stable (debian4.6.3+ds-2)
