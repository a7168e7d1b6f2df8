extends AIController2D
## Pays in every way and at every moment. An episode has 7 ticks, and every other one has a bonus.

var episodes := 0


func _physics_process(_delta):
	add_reward(1.0, "time")
	if n_steps == 6:
		reward += 0.5
		add_reward(0.25)
		end_episode()
		add_reward(-10.0, "death")


func get_obs():
	if n_steps == 3:
		add_reward(2.0, "seen")
	return {"ticks": n_steps}


func get_action_space():
	return {"go": {"size": 2, "action_type": "discrete"}}


func on_episode_begin():
	episodes += 1
	add_reward(1000.0, "too soon")


func on_episode_end(_truncated):
	if episodes % 2 == 0:
		add_reward(params.get("bonus", 100.0), "bonus")
