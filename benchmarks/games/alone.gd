extends Node
## Takes the place of Sync: plays random actions with no bridge, and prints its speed.
##
## It does all that a game must do for any learner: observe, reward, act and restart episodes.

@export var action_repeat := 8

var params := {}

var _agents: Array[Node] = []
var _space: Dictionary
var _ticks := 0
var _steps := 0
var _began := 0
var _seconds := OS.get_environment("BENCHMARK_SECONDS").to_float()


func _ready() -> void:
	await get_parent().ready
	_agents = get_parent().find_children("*", "", true, false).filter(
		func(node: Node) -> bool: return node is AIController2D or node is AIController3D
	)
	_space = _agents[0].get_action_space()
	for agent in _agents:
		agent.heuristic = "model"
		agent._gdrl.begin()
	_began = Time.get_ticks_usec()
	get_tree().physics_frame.connect(_on_tick)


func _on_tick() -> void:
	_ticks += 1
	if _ticks % action_repeat != 0:
		return
	for agent in _agents:
		agent.get_reward()
		if agent.done:
			agent.get_obs()
			agent._gdrl.begin()
		agent.get_obs()
		agent.set_action(_random_action())
	_steps += _agents.size()
	var elapsed := (Time.get_ticks_usec() - _began) / 1e6
	if elapsed > _seconds:
		print("agent_steps_per_second ", _steps / elapsed)
		get_tree().quit()


func _random_action() -> Dictionary:
	var action := {}
	for key: String in _space:
		if _space[key].action_type == "discrete":
			action[key] = randi() % _space[key].size
		else:
			var values := []
			for index: int in _space[key].size:
				values.append(randf_range(-1, 1))
			action[key] = values
	return action
