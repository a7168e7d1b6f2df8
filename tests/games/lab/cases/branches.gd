extends AIController2D
## Has one discrete action of two branches, and observes what it was last given.

var move := [0, 0]


func get_obs():
	return {"move": move}


func get_action_space():
	return {"move": {"size": [3, 2], "action_type": "discrete"}}


func get_action_mask():
	return {"move": [[true, false, true], [true, true]]}


func set_action(action):
	move = action["move"]
	print("MOVED ", JSON.stringify(action))
