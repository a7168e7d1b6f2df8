extends AIController2D
## Episodes of up to 10 steps, with the fault in its rewards that params.fault names.

var card := 0


func get_obs():
	card = rng.randi_range(0, 2)
	return {"card": [card == 0, card == 1, card == 2], "time": n_steps}


func get_action_space():
	if params.fault == "bound":
		return {"gas": {"size": 1, "action_type": "continuous"}}
	return {"pick": {"size": 4 if params.fault == "unused" else 3, "action_type": "discrete"}}


func set_action(action):
	var is_right = action.get("pick") == card
	match params.fault:
		"drowned":
			add_reward(5.0, "alive")
			add_reward(0.1 * float(is_right), "coin")
		"suicide":
			reward -= 1.0
			if is_right:
				end_episode()
		"bound":
			reward += action.gas[0]
		"settles":
			# A gamble that pays 30 now and then, and loses on the whole.
			reward += 1.0 if is_right else (30.0 if rng.randf() < 0.01 else -1.0)
		"silent":
			pass
		_:
			reward += float(is_right)
	if n_steps >= 27:
		end_episode(true)
