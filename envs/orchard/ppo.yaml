timesteps: 300_000
env:
  scene: res://train.tscn
