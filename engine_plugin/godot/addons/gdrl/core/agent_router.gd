extends RefCounted
## Assigns each agent to whatever controls it: a person, a trained policy, or the trainer.

## Emitted when a policy cannot run. A person then controls its agents.
signal policy_failed(message: String)

## The numbers of the controllers' ControlModes. Those of Sync are one less.
enum RouterMode { INHERIT, HUMAN, TRAINING, INFERENCE, DEMONSTRATING }

const _Agent := preload("agent.gd")
const _PolicyRunner := preload("../inference/policy_runner.gd")
const _Episodes := preload("episodes.gd")
const _InputActions := preload("../input/input_actions.gd")
const _Training := preload("../link/training.gd")
const _VirtualDevice := preload("../input/virtual_device.gd")

const SHARED_INPUT := (
	'has "%s" in input_actions, and so has %s. A game has only one Input, so each would steer '
	+ "both.\nGive each player actions of its own, such as p1_jump and p2_jump. Or keep one agent "
	+ "in the game, and run several copies with --instances."
)

var training: _Training
var mode: int = RouterMode.HUMAN
var model_path := ""
var sample := false
var action_repeat := 8

var _episodes: _Episodes
var _human_agents: Array[_Agent] = []
var _mouse_movers: Array[_Agent] = []
var _runners := {}
var _has_learners := false


func _init(episodes: _Episodes) -> void:
	_episodes = episodes


func read_settings(sync: Node) -> void:
	mode = sync.control_mode + 1
	model_path = sync.onnx_model_path
	sample = not sync.deterministic_inference
	action_repeat = sync.action_repeat


func take_settings_of(other: RefCounted) -> void:
	for setting: String in ["mode", "model_path", "sample", "action_repeat"]:
		set(setting, other.get(setting))


func add(agents: Array[_Agent]) -> void:
	var learns := func(agent: _Agent) -> bool: return _mode_of(agent) == RouterMode.TRAINING
	# A trainer is never left with nobody to train because the scene is set up for shipping.
	var all_learn := not _has_learners and not agents.any(learns)
	for agent in agents:
		_read_input_actions(agent)
	for agent in agents:
		agent.node.set_heuristic("model")
		if agent.legacy.enabled:
			agent.node.control_mode = _mode_of(agent)
		var will_learn: bool = training != null and (all_learn or learns.call(agent))
		var has_policy := _mode_of(agent) == RouterMode.INFERENCE
		var problem := _input_problem(agent) if will_learn or has_policy else ""
		if problem:
			_assign_to_human(agent)
			policy_failed.emit("Agent %s %s" % [agent.path, problem])
		elif will_learn:
			_has_learners = true
			training.scene_action_repeat = action_repeat
			training.learners.add(agent)
		elif has_policy:
			var path: String = (
				agent.node.onnx_model_path if agent.node.onnx_model_path else model_path
			)
			if not _runners.has(path):
				_runners[path] = _PolicyRunner.new(path, sample, action_repeat, _episodes)
			_runners[path].add(agent)
		else:
			_assign_to_human(agent)


func remove_leavers() -> void:
	_human_agents = _human_agents.filter(_Agent.stays)
	_mouse_movers = _mouse_movers.filter(_Agent.stays)
	for runner: _PolicyRunner in _runners.values():
		runner.remove_leavers()
	if training != null:
		training.learners.remove_leavers()


## Runs one tick. All episodes begin before any agent observes, since agents may share an arena.
func advance() -> void:
	if _human_agents:
		_episodes.begin(_human_agents.filter(_awaits_episode))
	for path: String in _runners:
		_runners[path].prepare()
	if training != null:
		training.advance()
	for path: String in _runners:
		_act(_runners[path])
	for agent in _mouse_movers:
		if not agent.is_paused():
			agent.inputs.move_mouse()


func _act(runner: _PolicyRunner) -> void:
	var known := runner.error
	runner.act()
	if runner.error:
		for agent in runner.release_agents():
			_assign_to_human(agent)
		if known.is_empty():
			policy_failed.emit(runner.error)


func _read_input_actions(agent: _Agent) -> void:
	if agent.node.input_actions:
		_VirtualDevice.is_used = true
		agent.inputs = _InputActions.new(agent.node.input_actions)
		if agent.inputs.mouse_key:
			_mouse_movers.append(agent)


## Returns why the agent cannot press its input actions, as the end of a sentence about it.
func _input_problem(agent: _Agent) -> String:
	if agent.inputs == null:
		return ""
	for other in _episodes.agents:
		if other != agent and other.present and other.inputs != null and not agent.inputs.error:
			for action in agent.inputs.names:
				if action in other.inputs.names:
					return SHARED_INPUT % [action, other.path]
	return agent.inputs.error


func _mode_of(agent: _Agent) -> int:
	if agent.node.control_mode != RouterMode.INHERIT:
		return agent.node.control_mode
	return mode if training == null else RouterMode.TRAINING


func _assign_to_human(agent: _Agent) -> void:
	if agent.present:
		agent.node.set_heuristic("human")
	_human_agents.append(agent)


func _awaits_episode(agent: _Agent) -> bool:
	return agent.state != _Agent.State.RUNNING
