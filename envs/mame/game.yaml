description: A NES fighting game in MAME, with rounds and a special move.
emulator: mame            # retro runs it too.
system: nes
rom: duel.nes
sha1: e65e0a3f8985fcf76c6ce6b11751fdab5c1ff6a9

memory:
  mode: 0x300             # 0 title, 1 fight, 2 round over, 3 game over
  x: 0x301
  health: 0x302
  wins: 0x303
  pose: 0x304
  rival_x: 0x306
  rival_health: 0x307
  rival_wins: 0x308
  rival_pose: 0x309
  rival_wait: 0x30A

start:
  boot: [{press: start, until: mode == 1}]
  idle_frames: 12

frame_skip: 6
actions:
  move: {stay: [], back: left, forward: right, block: down}
  attack:
    none: []
    punch: a
    fireball: [{hold: down, frames: 2}, {hold: right, frames: 2}, {hold: b, frames: 2}]

observations:
  screen: {width: 32, height: 24, grey: true}
  memory: {x: 256, rival_x: 256, pose: 4, rival_pose: 4, rival_wait: 20}
  last_action: true
  frame_stack: 2

rewards:
  - {fall: rival_health, times: 0.1}
  - {fall: health, times: -0.1}
  - {when: wins rises}
  - {when: rival_wins rises, times: -1}
rounds:
  over: mode == 2
  next: [{until: mode == 1}]
end: mode == 3
stats: {won: wins == 2}
