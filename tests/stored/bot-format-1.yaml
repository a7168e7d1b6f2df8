# How gdrl plays this game. Correct any line, and give the file to gdrl train --bot.
format: 1
start:
  - click: /root/Menu/C  # a button, "C"
  - wait: 0.7
scene: res://catch.tscn
controls:
  - [west, east]  # opposites: each moves Basket
  # Left out: debug_points (by its name)
  # Left out: ui_left, ui_right, unused, key:A, key:D, key:W, key:S, key:Left, key:Right, key:Space, mouse:left, @pointer (changes nothing in the world)
  # Left out: hold_on (pauses)
  # Left out: once_more (restarts)
  # Left out: zoom (only moves the camera)
player: /root/Catch/Basket  # 2 of the controls move it
player_kind: Area2D  # it is spawned
score:
  - {path: /root/Global:caught, weight: 0.1}  # in random play it rose 28 times, and Count shows it. DOUBT: it could also be /root/Catch:score
  - {path: /root/Global:lives, weight: 1.0}  # losing it counts against: in random play it fell 80 times
ends:
  - {when: scene, reward: -1}  # 40 of 40 random rounds ended so, in res://over.tscn
decision_seconds: 0.1  # about as fast as a person reacts
episode_seconds: 60  # a random round lasts about 4 s
sees:
  dimensions: 2
  range: 400  # pixels
  variables:
    - /root/Global:lives
  things:
    - {kind: res://fruit.tscn, count: 2}  # up to 2 at once
    - {kind: other, count: 1}  # what discovery has not met
