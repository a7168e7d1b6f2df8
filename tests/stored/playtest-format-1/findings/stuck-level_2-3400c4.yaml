# A bug that gdrl playtest found. To see it: gdrl replay THIS_FILE --env-path GAME
format: 1
kind: stuck
message: In 25 tries the player found no way out of this spot, and the round never ended.
subject: trapped
level: res://level_2.tscn
position: [858.92, 274.99]
seed: 0
setup:
  tick_rate: 60
  step: 6
  player: /root/Level/Player
  player_kind: res://player.gd
  view_width: 640.0
  controls: {held: [[left, right]], tapped: [jump], other: [use], rare: [pause]}
inputs:
- {ticks: 6, tap: [jump], click: /root/Menu/Credits}
- {ticks: 6, hold: [right], click: /root/Menu/Play}
- {ticks: 6}
- {ticks: 24, tap: [jump]}
- {ticks: 18, hold: [right, jump]}
- {ticks: 6, tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 30, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 66, hold: [right], tap: [jump]}
- {ticks: 18, hold: [right], tap: [jump]}
- {ticks: 12, hold: [left]}
- {ticks: 30, hold: [right]}
- {ticks: 30, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 24, hold: [right], tap: [jump]}
- {ticks: 66, hold: [right], tap: [jump]}
- {ticks: 18, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 108, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 192, hold: [right], tap: [jump]}
- {ticks: 18, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [left], tap: [jump]}
- {ticks: 114, hold: [right], tap: [jump]}
- {ticks: 84, hold: [right, jump]}
