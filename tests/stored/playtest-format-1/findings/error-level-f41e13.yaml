# A bug that gdrl playtest found. To see it: gdrl replay THIS_FILE --env-path GAME
format: 1
kind: error
message: 'Node not found: "DroppedKeys" (relative to "/root/Level").'
subject: 'Node not found: "DroppedKeys" (relative to "/root/Level").'
level: res://level_1.tscn
position: [1173.93, 178.99]
backtrace:
- {file: res://level.gd, line: 102, function: lose}
- {file: res://thing.gd, line: 74, function: _on_entered}
seed: 0
is_shrunk: true
setup:
  tick_rate: 60
  step: 6
  player: /root/Level/Player
  player_kind: res://player.gd
  view_width: 640.0
inputs:
- {ticks: 6, hold: [right], click: /root/Menu/Play}
- {ticks: 24, tap: [jump]}
- {ticks: 18, hold: [right, jump]}
- {ticks: 6}
- {ticks: 6, hold: [right]}
- {ticks: 6, hold: [right, jump]}
- {ticks: 42, hold: [right]}
- {ticks: 72, hold: [right], tap: [jump]}
- {ticks: 48, hold: [right], tap: [jump]}
- {ticks: 108, hold: [right], tap: [jump]}
- {ticks: 36, hold: [right], tap: [jump]}
- {ticks: 96, hold: [right], tap: [jump]}
- {ticks: 18}
