extends AIController2D
## Walks by its action. The variable setup.through names what it wrongly shares with other arenas.

static var total := 0.0

var place := 0.0
var push := 0


func _physics_process(_delta):
	match Memory.setup.get("through"):
		"autoload":
			Memory.shared += push
			place = Memory.shared
		"input":
			place += Input.get_action_strength("right")
		"static":
			total += 1
			place = total + push
		"display":
			place += push + float(n_steps > 7 and DisplayServer.get_name() == "headless")
		_:
			place += push
	reward += push


func on_episode_begin():
	place = 0.0
	push = 0
	total = 0.0
	Memory.shared = 0.0


func get_obs():
	return {"place": place}


func get_action_space():
	return {"push": {"size": 2, "action_type": "discrete"}}


func set_action(action):
	push = action.push
	Input.action_press("right", push)
