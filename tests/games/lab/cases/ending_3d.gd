extends AIController3D
## As ending_2d.gd.

var ending := preload("ending.gd").new(self)


func _process(_delta):
	ending.reach("_process")


func _physics_process(_delta):
	ending.reach("_physics_process")
	ending.reach.call_deferred("deferred")


func get_obs():
	ending.reach("get_obs")
	if name != "Agent0":
		get_parent().get_node("Agent0").ending.reach("another's get_obs")
	return {"decisions": [ending.decisions]}


func get_reward():
	ending.reach("get_reward")
	return reward / 2.0


func get_info():
	ending.reach("get_info")
	return {}


func get_action_mask():
	ending.reach("get_action_mask")
	return {"tool": [true, true, false]}


func get_action_space():
	return {"tool": {"size": 3, "action_type": "discrete"}}


func set_action(_action):
	ending.decisions += 1
	ending.reach("set_action")


func on_episode_begin():
	ending.begin()


func on_episode_end(_truncated):
	print("ENDED %s %d" % [name, ending.decisions])
