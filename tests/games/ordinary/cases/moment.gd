extends AIController2D
## Prints whether it is given its action as a tick begins, or as it ends.

var is_in_tick := false


func _physics_process(_delta):
	is_in_tick = true


func _process(_delta):
	is_in_tick = false


func get_obs():
	print(name, " decides at the ", "end" if is_in_tick else "start")
	return {"late": float(is_in_tick)}


func get_action_space():
	return {"input_0": {"size": 2, "action_type": "discrete"}}
