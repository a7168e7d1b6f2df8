extends AgentGroup
## Two to four agents are shut in. One holds the key, and can open the door, which removes it.
##
## The others are saved 3 ticks later. Anyone else who tries the door is removed for nothing. With
## params.plain there is no group reward, and each survivor is paid by itself.

var reset_after := 0
var ticks := 0
var opened_at := -1
var rng := RandomNumberGenerator.new()


class Prisoner:
	extends AIController2D

	var has_key := false

	func get_obs():
		return {"seen": [has_key, get_parent().opened_at >= 0, n_steps]}

	func get_action_space():
		return {"try": {"size": 2, "action_type": "discrete"}}

	func set_action(action):
		if action["try"] == 0:
			reward += 0.01
			return
		if has_key:
			get_parent().opened_at = get_parent().ticks
		end_episode()
		queue_free()

	func on_episode_end(_truncated):
		if has_key:
			record_stat("opened", float(get_parent().opened_at >= 0))


func _ready():
	rng.seed = randi()
	_start_round()


func _physics_process(_delta):
	ticks += 1
	var is_saved := opened_at >= 0 and ticks == opened_at + 3
	if is_saved and get_node("../Sync").params.get("plain"):
		for member in get_children():
			member.reward += 1.0
	elif is_saved:
		add_reward(1.0)
	if is_saved or ticks == 10 or get_child_count() == 0:
		end_episode()
		for member in get_children():
			member.queue_free()
		_start_round()


func _start_round():
	ticks = 0
	opened_at = -1
	for index in rng.randi_range(2, 4):
		var member := Prisoner.new()
		member.has_key = index == 0
		add_child(member)
