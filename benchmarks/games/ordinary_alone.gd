extends Node
## An autoload that plays an ordinary game at random with no trainer, and prints its speed.
##
## BENCHMARK_OBSERVE makes it call get_obs() at each step, as any learner needs the game to.

var _seconds := OS.get_environment("BENCHMARK_SECONDS").to_float()
var _observes := OS.has_environment("BENCHMARK_OBSERVE")
var _action_repeat := 0
var _ticks := 0
var _began := 0


func _enter_tree() -> void:
	if _seconds > 0.0:
		get_tree().node_added.connect(_on_node_added)


func _physics_process(_delta: float) -> void:
	if _seconds <= 0.0:
		set_physics_process(false)
		return
	_began = _began if _began > 0 else Time.get_ticks_usec()
	_ticks += 1
	if _ticks % _action_repeat != 0:
		return
	var agents := get_tree().get_nodes_in_group("AGENT")
	for agent in agents:
		if _observes:
			agent.get_obs()
		for entry: Variant in agent.input_actions:
			_press_one_of(entry if entry is Array else [entry])
	var elapsed := (Time.get_ticks_usec() - _began) / 1e6
	if elapsed > _seconds:
		print("steps_per_second ", _ticks / elapsed / _action_repeat)
		get_tree().quit()


func _on_node_added(node: Node) -> void:
	if node is Sync:
		_action_repeat = node.action_repeat


func _press_one_of(actions: Array) -> void:
	var chosen := randi_range(-1, actions.size() - 1)
	for index in actions.size():
		if index == chosen:
			Input.action_press(actions[index])
		elif Input.is_action_pressed(actions[index]):
			Input.action_release(actions[index])
