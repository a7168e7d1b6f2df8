algorithm: ppo
timesteps: 600_000
self_play: true
