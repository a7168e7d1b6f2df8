extends AIController2D
## The player dies after 120 ticks. A case says what is shown, and what a death does.

var ticks := 0


func _init():
	input_actions = ["ui_accept"]


func _physics_process(_delta):
	ticks += 1
	if ticks == 120:
		die()


func get_obs():
	return {"lives": [State.lives]}


func get_info():
	return shown()


func shown():
	return {}


func die():
	end_episode()
