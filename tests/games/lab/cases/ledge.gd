extends AIController2D
## Has no chance in it. Whatever it does, it earns 1 in its first steps, and then nothing changes.

var steps := 0


func get_obs():
	return {"place": mini(steps, 5)}


func get_action_space():
	return {"go": {"size": 2, "action_type": "discrete"}}


func set_action(action):
	steps += 1
	if steps == 3:
		add_reward(1.0, params.get("name", "coin"))
		record_stat(params.get("name", "coin"), 1.0)
	# Only a bot that sometimes takes another action than its best earns more.
	if steps > 6 and params.get("pays_for_change", false) and action.go != get_meta("go"):
		reward += 1.0
	set_meta("go", action.go)


func on_episode_begin():
	steps = 0
