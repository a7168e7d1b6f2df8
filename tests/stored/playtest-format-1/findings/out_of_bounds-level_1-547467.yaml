# A bug that gdrl playtest found. To see it: gdrl replay THIS_FILE --env-path GAME
format: 1
kind: out_of_bounds
message: The player falls out of the world, and 10 s later the game has not noticed.
subject: falls
level: res://level_1.tscn
position: [1326.93, 201.68]
seed: 0
is_shrunk: true
setup:
  tick_rate: 60
  step: 6
  player: /root/Level/Player
  player_kind: res://player.gd
  view_width: 640.0
inputs:
- {ticks: 6, click: /root/Menu/Play}
- {ticks: 12, hold: [right]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 36, hold: [right], tap: [jump]}
- {ticks: 12, hold: [left]}
- {ticks: 6, hold: [left, jump]}
- {ticks: 78, hold: [right]}
- {ticks: 18, hold: [right], tap: [jump]}
- {ticks: 18}
- {ticks: 12, hold: [right]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 78, hold: [right]}
- {ticks: 108, hold: [right], tap: [jump]}
- {ticks: 36, hold: [right], tap: [jump]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 156, hold: [right]}
