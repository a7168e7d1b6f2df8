# This game has one player, so it trains with q_lambda. For PPO, add the line `algorithm: ppo`.
timesteps: 100_000
env:
  scene: res://train.tscn
