extends "base.gd"
## Is paused at its fourth tick, for `frames` frames or for good. It prints each decision.

var how := "tree"
var frames := 20
var freed := false
var decisions := 0


func tick():
	if Engine.time_scale == 0.0:
		ticks -= 1
	elif ticks == 4 and how:
		_set_paused(true)
		for _frame in frames:
			await get_tree().process_frame
		if freed:
			queue_free()
		elif frames >= 0:
			_set_paused(false)


func set_action(_action):
	decisions += 1
	print("DECISION ", ticks)
	if decisions == Memory.setup.get("quits_after", -1):
		get_tree().quit()


func on_episode_begin():
	ticks = 0


func _set_paused(paused):
	if how == "tree":
		get_tree().paused = paused
	elif how == "time":
		Engine.time_scale = 0.0 if paused else 1.0
	else:
		process_mode = PROCESS_MODE_DISABLED if paused else PROCESS_MODE_INHERIT
