extends AIController2D
## Wastes time in one of its functions.

var slow_in := ""


func _init():
	input_actions = ["jump"]
	reset_after = 30


func _ready():
	_dawdle("_ready", 100)


func _process(_delta):
	_dawdle("_process", 3)


func _physics_process(_delta):
	_dawdle("_physics_process", 3)


func get_obs():
	_dawdle("get_obs", 10)
	return {"obs": [0.0]}


func _dawdle(where, msec):
	if where == slow_in:
		OS.delay_msec(msec)
