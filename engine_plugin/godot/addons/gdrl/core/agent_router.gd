extends RefCounted
## Assigns each agent to whatever controls it: a person, a trained policy, or the trainer.

## Emitted when a policy cannot run. A person then controls its agents.
signal policy_failed(message: String)

## The numbers of the controllers' ControlModes. Those of Sync are one less.
enum RouterMode { INHERIT, HUMAN, TRAINING, INFERENCE, DEMONSTRATING }

const _Agent := preload("agent.gd")
const _PolicyRunner := preload("../inference/policy_runner.gd")
const _Episodes := preload("episodes.gd")
const _Training := preload("../link/training.gd")

var training: _Training
var mode := RouterMode.HUMAN
var model_path := ""
var sample := false
var action_repeat := 8

var _episodes: _Episodes
var _human_agents: Array[_Agent] = []
var _runners := {}
var _has_learners := false


func _init(episodes: _Episodes) -> void:
	_episodes = episodes


func read_settings(sync: Node) -> void:
	mode = RouterMode.TRAINING if training != null else ((sync.control_mode + 1) as RouterMode)
	model_path = sync.onnx_model_path
	sample = not sync.deterministic_inference
	action_repeat = sync.action_repeat


func add(agents: Array[_Agent]) -> void:
	var learns := func(agent: _Agent) -> bool: return _mode_of(agent) == RouterMode.TRAINING
	# A trainer is never left with nobody to train because the scene is set up for shipping.
	var all_learn := not _has_learners and not agents.any(learns)
	for agent in agents:
		agent.node.set_heuristic("model")
		if agent.legacy.enabled:
			agent.node.control_mode = _mode_of(agent)
		if training != null and (all_learn or learns.call(agent)):
			_has_learners = true
			training.add(agent)
		elif _mode_of(agent) == RouterMode.INFERENCE:
			var path: String = (
				agent.node.onnx_model_path if agent.node.onnx_model_path else model_path
			)
			if not _runners.has(path):
				_runners[path] = _PolicyRunner.new(path, sample, action_repeat, _episodes)
			_runners[path].add(agent)
		else:
			_assign_to_human(agent)


func remove(agent: _Agent) -> void:
	_human_agents.erase(agent)
	for runner: _PolicyRunner in _runners.values():
		runner.remove(agent)
	if training != null:
		training.remove(agent)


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


func _act(runner: _PolicyRunner) -> void:
	var known := runner.error
	runner.act()
	if runner.error:
		for agent in runner.release_agents():
			_assign_to_human(agent)
		if known.is_empty():
			policy_failed.emit(runner.error)


func _mode_of(agent: _Agent) -> RouterMode:
	return mode if agent.node.control_mode == RouterMode.INHERIT else agent.node.control_mode


func _assign_to_human(agent: _Agent) -> void:
	if agent.present:
		agent.node.set_heuristic("human")
	_human_agents.append(agent)


func _awaits_episode(agent: _Agent) -> bool:
	return agent.state != _Agent.State.RUNNING
