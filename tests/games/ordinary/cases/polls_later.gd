extends "base.gd"
## Loads a script that needs drawing only once the game is under way.


func tick():
	if ticks == 5:
		var late = load("res://cases/%s.gd" % "polls").new()
		late.control_mode = ControlModes.HUMAN
		add_child(late)
