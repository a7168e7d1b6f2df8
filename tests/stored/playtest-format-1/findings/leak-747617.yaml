# A bug that gdrl playtest found. To see it: gdrl replay THIS_FILE --env-path GAME
format: 1
kind: leak
message: 'Nodes pile up: the count of res://spark.gd went from 10 to 903 in 300 s of play, and was still rising.'
subject: res://spark.gd
level: res://level_2.tscn
position: [890.92, 106.67]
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
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump, use]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 12, hold: [right]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 6, hold: [right], tap: [pause]}
- {ticks: 6, hold: [right, jump], tap: [pause]}
- {ticks: 6, hold: [right, jump, use]}
- {ticks: 12, hold: [right]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 36, hold: [right], tap: [jump, use]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump, use]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump, use]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [use]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump, use]}
- {ticks: 24, hold: [right], tap: [jump, use]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump, use]}
- {ticks: 6, hold: [right, jump], tap: [use]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right, jump], tap: [use]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump, use]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 6, hold: [left]}
- {ticks: 6, hold: [left, use], tap: [jump]}
- {ticks: 6, hold: [left], tap: [jump]}
- {ticks: 6, hold: [left], tap: [jump]}
- {ticks: 6, hold: [left], tap: [jump]}
- {ticks: 6, hold: [left], tap: [jump]}
- {ticks: 6, hold: [left, jump]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 18, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, tap: [jump]}
- {ticks: 12, tap: [jump]}
- {ticks: 18, tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 18, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 24, hold: [right], tap: [jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 18, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 18, hold: [right, jump]}
- {ticks: 54, hold: [right], tap: [jump]}
- {hold: [right, jump], ticks: 12}
- {ticks: 60, tap: [jump]}
- {ticks: 48, hold: [right], tap: [jump]}
- {ticks: 36, hold: [right], tap: [jump]}
- {ticks: 24, hold: [right, jump], tap: [use]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 60, hold: [right], tap: [jump]}
- {ticks: 30, hold: [right, jump]}
- {ticks: 6}
- {ticks: 18, hold: [right]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 12, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right], tap: [jump]}
loop:
- {ticks: 600}
