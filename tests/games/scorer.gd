extends "res://agent.gd"
## Prints the return of each episode that the example's agent plays in a shipped game.

var total := 0.0


func _enter_tree():
	if OS.has_environment("SCORER_SEED"):
		_Session.of(self).episodes.run_seed = OS.get_environment("SCORER_SEED").to_int()


func get_reward():
	total += reward if n_steps > 0 else 0.0
	if done:
		print("RETURN %d %d %f" % [_gdrl.id, _gdrl.episode, total])
		total = 0.0
	return reward
