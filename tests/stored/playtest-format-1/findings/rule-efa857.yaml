# A bug that gdrl playtest found. To see it: gdrl replay THIS_FILE --env-path GAME
format: 1
kind: rule
message: 'This came true: Game.coins < 0'
subject: Game.coins < 0
level: res://level_1.tscn
position: [165.0, 178.93]
seed: 0
is_shrunk: true
setup:
  tick_rate: 60
  step: 6
  player: /root/Level/Player
  player_kind: res://player.gd
  view_width: 640.0
inputs:
- {ticks: 30, hold: [right], tap: [use], click: /root/Menu/Play}
- {ticks: 6, hold: [left], tap: [use]}
