# A bug that gdrl playtest found. To see it: gdrl replay THIS_FILE --env-path GAME
format: 1
kind: error
message: Invalid assignment of property or key 'text' with value of type 'String' on a base object of type 'Nil'.
subject: Invalid assignment of property or key 'text' with value of type 'String' on a base object of type 'Nil'.
level: res://menu.tscn
backtrace:
- {file: res://menu.gd, line: 33, function: _show_credits}
seed: 0
is_shrunk: true
setup:
  tick_rate: 60
  step: 6
  player: /root/Level/Player
  player_kind: res://player.gd
  view_width: 640.0
inputs:
- {ticks: 6, hold: [right], click: /root/Menu/Credits}
