description: Airstriker, the Genesis game that comes with stable-retro.
emulator: retro
game: Airstriker-Genesis-v0

start:
  idle_frames: 30
# The game misses a press or a release that is shorter than 4 frames.
frame_skip: 8
actions:
  move: {stay: [], left: left, right: right}
  fire: {none: [], shoot: [{hold: b, frames: 4}]}
observations:
  screen: {width: 64, height: 56, grey: true}
  frame_stack: 2
end: lives falls
max_steps: 3000
stats: {score: score}
