# A bug that gdrl playtest found. To see it: gdrl replay THIS_FILE --env-path GAME
format: 1
kind: slow
message: A tick took 121 ms, where the others take about 0.027.
level: res://level_2.tscn
position: [1201.93, 42.67]
seed: 0
setup:
  tick_rate: 60
  step: 6
  player: /root/Level/Player
  player_kind: res://player.gd
  view_width: 640.0
inputs:
- {ticks: 6}
- {ticks: 6, click: /root/Menu/Play}
- {ticks: 6, hold: [right, use]}
- {ticks: 6, hold: [right, use], tap: [jump]}
- {ticks: 6, hold: [right, jump], tap: [use]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, tap: [use]}
- {ticks: 6, hold: [use]}
- {ticks: 6, tap: [jump, use]}
- {ticks: 12, hold: [right], tap: [use]}
- {ticks: 12, hold: [right], tap: [use]}
- {ticks: 6, hold: [right], tap: [jump, use]}
- {ticks: 102, hold: [right], tap: [use]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 36, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump, use]}
- {ticks: 24, hold: [right], tap: [jump]}
- {ticks: 72, hold: [right], tap: [jump]}
- {ticks: 36, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right, jump]}
- {ticks: 30, hold: [right, use]}
- {ticks: 18, hold: [right], tap: [jump, use]}
- {ticks: 12, hold: [right], tap: [jump, use]}
- {ticks: 18}
- {ticks: 6, hold: [left]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 24, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 18, hold: [right], tap: [jump]}
- {ticks: 108, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [use]}
- {ticks: 18, hold: [left], tap: [jump, use]}
- {ticks: 6, tap: [jump]}
- {ticks: 36, hold: [right, jump]}
- {ticks: 12, hold: [right]}
- {ticks: 30, hold: [right], tap: [use]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [left], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 72, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 54, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 96, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, tap: [jump, use]}
- {ticks: 18, hold: [right]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 42, hold: [right], tap: [jump]}
- {ticks: 6, tap: [use]}
