extends AIController2D
## Walks among things that are strewn at random, until it strays. It reuses its info.

var prefix := ""
var spoils_at := -1
var sleeps_msec := 0
var is_replaced := false
var steps := 0
var info := {}

@onready var things := [rng.randf_range(-9, 9), rng.randf_range(-9, 9)]


func _init():
	reset_after = 45


func _enter_tree():
	input_actions = [[prefix + "left", prefix + "right"]]


func _physics_process(_delta):
	position.x += Input.get_axis(prefix + "left", prefix + "right")
	if position.x > 2:
		add_reward(0.25, "right")
		record_stat("far", position.x)
	if absf(position.x) > 7:
		add_reward(-1.0)
		end_episode()
		if is_replaced:
			name = "Leaving"
			get_parent().spawn("Agent0")
			queue_free()


func on_episode_begin():
	position = Vector2.ZERO
	record_stat("stage", params.get("stage", 1))


func get_obs():
	var rows := [1.0, things[0] - position.x, 1.0, things[1] - position.x, 0.0, 0.0]
	return {"at": [NAN if steps == spoils_at else position.x, position.y], "things": rows}


func get_info():
	info["steps"] = steps
	return info


func get_action_space():
	return {"climb": {"size": 1, "action_type": "continuous"}}


func set_action(action):
	OS.delay_msec(sleeps_msec)
	steps += 1
	position.y += action["climb"][0]
