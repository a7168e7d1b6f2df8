description: A Nintendo 64 steering game in mupen64plus, with an analog stick.
emulator: n64
rom: rally.z64
sha1: 0c57bd8f0d805b6b0ccac76a9dcd14c13a60d991

memory:
  mode: {address: 0x80004000, type: u32be}      # 0 title, 1 driving, 2 crashed
  distance: {address: 0x80004004, type: u32be}
  offset: {address: 0x8000400C, type: i32be}
  ahead: {address: 0x80004010, type: i32be}

start:
  boot: [{press: start, until: mode == 1}]
  idle_frames: 12

frame_skip: 4
actions:
  throttle: {off: [], on: a}
axes:
  steer: stick_x

observations:
  screen: {width: 40, height: 30, grey: true}
  memory: {offset: 4608, ahead: 4608}

rewards:
  - {change: distance, times: 0.1}
  - {when: mode == 2, times: -1}
end: mode == 2
max_steps: 300
stats: {distance: distance, crashed: mode == 2}
