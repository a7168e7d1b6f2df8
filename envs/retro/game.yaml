description: Airstriker, the Genesis game that comes with stable-retro.
emulator: retro
game: Airstriker-Genesis-v0

start:
  idle_frames: 30
actions:
  move: {stay: [], left: left, right: right}
  fire: {none: [], shoot: [{hold: b, frames: 2}]}
observations:
  screen: {width: 64, height: 56, grey: true}
  frame_stack: 2
end: lives falls
max_steps: 3000
stats: {score: score}
