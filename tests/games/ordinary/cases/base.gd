extends AIController2D
## Counts its ticks, and has one action that does nothing.

var ticks := 0


func _physics_process(_delta):
	ticks += 1
	tick()


func tick():
	pass


func get_obs():
	return {"ticks": ticks}


func get_action_space():
	return {"go": {"size": 2, "action_type": "discrete"}}
