extends AIController3D
## Observes chance, and uses up more of it the harder it is pushed.

var start := []
var bank := 0.0


func _physics_process(_delta):
	bank += 1.0


func get_obs():
	return {
		"own": start[0],
		"global": start[1],
		"launch": [get_parent().drawn_at_init, get_parent().drawn_at_ready],
	}


func get_reward():
	var paid := bank
	bank = 0.0
	return paid


func get_action_space():
	return {"push": {"size": 4, "action_type": "discrete"}}


func set_action(action):
	for draw in action["push"]:
		rng.randf()
		randf()
	if action["push"] == 3:
		end_episode()


func on_episode_begin():
	start = [rng.randf(), randf()]
