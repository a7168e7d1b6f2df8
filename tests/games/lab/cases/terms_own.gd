extends "terms.gd"
## The same, with a get_reward() that ignores the variable.


func get_reward():
	return 0.0
