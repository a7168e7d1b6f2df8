extends AIController2D

var timeouts := 0
var ticks := 0
var frames := 0
var physics_time := 0.0
var frame_time := 0.0


func _ready():
	var timer := Timer.new()
	timer.autostart = true
	timer.timeout.connect(func(): timeouts += 1)
	add_child(timer)


func _process(delta):
	frames += 1
	frame_time += delta


func _physics_process(delta):
	ticks += 1
	physics_time += delta


func get_obs():
	return {"counts": [timeouts, ticks, frames], "times": [physics_time, frame_time]}


func get_action_space():
	return {"wait": {"size": 1, "action_type": "discrete"}}
