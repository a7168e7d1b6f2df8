timesteps: 400_000
self_play: true
