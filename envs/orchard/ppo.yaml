timesteps: 100_000
env:
  scene: res://train.tscn
