extends RefCounted
## Assigns each agent to whatever controls it: a person, a trained policy, or the trainer.

## Emitted when a policy cannot run. A person then controls its agents.
signal policy_failed(message: String)
## Emitted when a person gets an agent that is set to train.
signal trainer_wanted

## The numbers of the controllers' ControlModes. Those of Sync are one less.
enum RouterMode { INHERIT, HUMAN, TRAINING, INFERENCE, DEMONSTRATING }

const _Actions := preload("actions.gd")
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
var spreads := false
var action_repeat := 8
## Whether [method advance] is called as a tick ends, for the sake of agents with input actions.
var is_late := false
## Whether some policies need [method act_at_other_end].
var has_other_end := false

var _episodes: _Episodes
var _human_agents: Array[_Agent] = []
var _mouse_movers: Array[_Agent] = []
## By whether its agents have input actions, a policy's path, and the settings it is played with.
var _runners := {}
## For each agent that does not learn: its runner, or null while a person plays it.
var _runner_of := {}
## The agents whose control_mode or policy may have changed.
var _stale := {}
var _has_learners := false


func _init(episodes: _Episodes) -> void:
	_episodes = episodes


func read_settings(sync: Node) -> void:
	var before := [mode, model_path, sample, spreads]
	mode = sync.control_mode + 1
	model_path = sync.onnx_model_path
	sample = not sync.deterministic_inference
	spreads = sync.spread_decisions
	action_repeat = sync.action_repeat
	if before != [mode, model_path, sample, spreads]:
		_stale.merge(_runner_of)


func take_settings_of(other: RefCounted) -> void:
	for setting: String in ["mode", "model_path", "sample", "spreads", "action_repeat"]:
		set(setting, other.get(setting))


func add(agents: Array[_Agent]) -> void:
	var learns := func(agent: _Agent) -> bool: return _mode_of(agent) == RouterMode.TRAINING
	# A trainer is never left with nobody to train because the scene is set up for shipping.
	var all_learn := not _has_learners and not agents.any(learns)
	choose_moment(agents)
	for agent in agents:
		_read_input_actions(agent)
	for agent in agents:
		if training != null and (all_learn or learns.call(agent)) and _can_press(agent):
			_tell(agent, "model")
			_has_learners = true
			training.scene_action_repeat = action_repeat
			training.learners.add(agent)
		else:
			agent.control_changed.connect(_on_control_changed)
			_route(agent)


func remove_leavers() -> void:
	for agent: _Agent in _runner_of.keys():
		if agent.is_leaving:
			agent.control_changed.disconnect(_on_control_changed)
			_stale.erase(agent)
			_unassign(agent)
	_mouse_movers = _mouse_movers.filter(_Agent.stays)
	if training != null:
		training.learners.remove_leavers()


func has_human_agents() -> bool:
	return not _human_agents.is_empty()


func is_played_by_person(agent: _Agent) -> bool:
	return agent in _human_agents


## Runs one tick. All episodes begin before any agent observes, since agents may share an arena.
func advance() -> void:
	if _stale:
		for agent: _Agent in _stale.keys():
			if agent.present:
				_stale.erase(agent)
				_route(agent)
	if _human_agents:
		_episodes.begin(_human_agents.filter(_awaits_episode))
	for key: Array in _runners:
		_runners[key].prepare()
	if training != null:
		training.advance()
	_act_at(is_late)


## Lets those policies decide whose moment is not that of [method advance].
func act_at_other_end() -> void:
	_act_at(not is_late)


## Under a trainer, its learners set the moment. All others keep their own.
func choose_moment(agents: Array[_Agent]) -> void:
	var learns := func(agent: _Agent) -> bool: return _mode_of(agent) == RouterMode.TRAINING
	var setting := agents
	if training != null and (_has_learners or agents.any(learns)):
		setting = agents.filter(learns)
	for agent in setting:
		is_late = is_late or (agent.present and not agent.node.input_actions.is_empty())


func _act_at(is_end: bool) -> void:
	has_other_end = false
	for key: Array in _runners:
		has_other_end = has_other_end or key[0] != is_late
		if key[0] == is_end:
			_act(_runners[key])
	if _Actions.has_delays:
		var is_due := func(agent: _Agent) -> bool:
			return ((agent.inputs != null) if _runner_of.has(agent) else is_late) == is_end
		var due := _episodes.agents.filter(is_due) if has_other_end else _episodes.agents
		_Actions.apply_delayed(due, _episodes.clock.tick_length)
	if is_end:
		for agent in _mouse_movers:
			if not agent.is_paused():
				agent.inputs.move_mouse()


func _act(runner: _PolicyRunner) -> void:
	if runner.error:
		return
	runner.act()
	if runner.error:
		for agent: _Agent in runner.agents.duplicate():
			_assign(agent, null)
		policy_failed.emit(runner.error)


## Gives an agent that does not learn to its policy, or else to a person.
func _route(agent: _Agent) -> void:
	var runner: _PolicyRunner
	if _mode_of(agent) == RouterMode.TRAINING and training == null:
		trainer_wanted.emit()
	elif _mode_of(agent) == RouterMode.INFERENCE and _can_press(agent):
		var path: String = agent.node.onnx_model_path if agent.node.onnx_model_path else model_path
		var key := [agent.inputs != null, path, sample, spreads]
		if not _runners.has(key):
			_runners[key] = _PolicyRunner.new(path, sample, action_repeat, _episodes)
		runner = null if _runners[key].error else _runners[key]
	if not _runner_of.has(agent) or _runner_of[agent] != runner:
		_assign(agent, runner)


func _assign(agent: _Agent, runner: _PolicyRunner) -> void:
	if _runner_of.has(agent):
		_unassign(agent)
	_runner_of[agent] = runner
	agent.frame_history.clear()
	if runner != null:
		# Under a trainer, an episode must not depend on who came and went before it.
		runner.add(agent, _runners.values() if spreads and training == null else [])
	else:
		_human_agents.append(agent)
		agent.delayed_actions.clear()
		if agent.inputs != null:
			agent.inputs.hand_over()
	if agent.present:
		_tell(agent, "human" if runner == null else "model")


func _unassign(agent: _Agent) -> void:
	if _runner_of[agent] == null:
		_human_agents.erase(agent)
	else:
		_runner_of[agent].remove(agent)
	_runner_of.erase(agent)


func _tell(agent: _Agent, heuristic: String) -> void:
	agent.node.set_heuristic(heuristic)
	if agent.legacy.enabled:
		var own := agent.own_mode
		agent.node.control_mode = _mode_of(agent)
		agent.own_mode = own


func _read_input_actions(agent: _Agent) -> void:
	if agent.node.input_actions:
		_VirtualDevice.is_used = true
		agent.inputs = _InputActions.new(agent.node.input_actions)
		if agent.inputs.mouse_key:
			_mouse_movers.append(agent)


func _can_press(agent: _Agent) -> bool:
	var problem := _input_problem(agent)
	if problem:
		policy_failed.emit("Agent %s %s" % [agent.path, problem])
	return problem.is_empty()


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
	if agent.own_mode != RouterMode.INHERIT:
		return agent.own_mode
	return mode if training == null else RouterMode.TRAINING


func _awaits_episode(agent: _Agent) -> bool:
	return agent.state != _Agent.State.RUNNING


func _on_control_changed(agent: _Agent) -> void:
	_stale[agent] = true
