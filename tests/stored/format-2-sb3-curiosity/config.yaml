format: 1
trainer: sb3
algorithm: ppo
timesteps: 200
seed: 0
device: auto
normalize: true
checkpoint_seconds: 60.0
keep_checkpoints: 5
env:
  example: recall
  instances: 1
  action_repeat: 10
  params: {}
  timeout: 60.0
  max_restarts: 5
  host: 127.0.0.1
  port: 11008
hyperparameters:
  learning_rate: invsqrt_3e-3
  gamma: 0.951
  n_steps: 16
  batch_size: 256
  n_epochs: 4
  gae_lambda: 0.8
  clip_range: 0.2
  ent_coef: 0.04
  policy_kwargs:
    net_arch:
    - 8
    activation_fn: silu
    log_std_init: 0.0
curiosity:
  weight: 0.3
versions:
  gdrl: 0.2.0
  stable-baselines3: 2.9.2
  torch: 2.13.0+cpu
  python: 3.11.7
  engine: Godot 4.6.3-stable (debian4.6.3+ds-2)
