extends RefCounted
## Gives each agent to whoever plays it: a person, a trained policy, or the trainer.

## A policy cannot play, and a person has its agents instead.
signal policy_failed(message: String)

## The numbers of the controllers' ControlModes. Those of Sync are one less.
enum Mode { INHERIT, HUMAN, TRAINING, INFERENCE, DEMONSTRATING }

const Agent := preload("agent.gd")
const Autopilot := preload("../inference/autopilot.gd")
const Episodes := preload("episodes.gd")
const Training := preload("../link/training.gd")

var training: Training
var mode := Mode.HUMAN
var model_path := ""
var sample := false
var action_repeat := 8

var _episodes: Episodes
var _people: Array[Agent] = []
var _autopilots := {}
var _has_learners := false


func _init(episodes: Episodes) -> void:
	_episodes = episodes


func follow(sync: Node) -> void:
	mode = Mode.TRAINING if training != null else ((sync.control_mode + 1) as Mode)
	model_path = sync.onnx_model_path
	sample = not sync.deterministic_inference
	action_repeat = sync.action_repeat


func add(agents: Array[Agent]) -> void:
	var learns := func(agent: Agent) -> bool: return _mode_of(agent) == Mode.TRAINING
	# A trainer is never left with nobody to train because the scene is set up for shipping.
	var all_learn := not _has_learners and not agents.any(learns)
	for agent in agents:
		agent.node.set_heuristic("model")
		if agent.old_ways.apply:
			agent.node.control_mode = _mode_of(agent)
		if training != null and (all_learn or learns.call(agent)):
			_has_learners = true
			training.add(agent)
		elif _mode_of(agent) == Mode.INFERENCE:
			var path: String = (
				agent.node.onnx_model_path if agent.node.onnx_model_path else model_path
			)
			if not _autopilots.has(path):
				_autopilots[path] = Autopilot.new(path, sample, action_repeat, _episodes)
			_autopilots[path].add(agent)
		else:
			_give_to_person(agent)


func remove(agent: Agent) -> void:
	_people.erase(agent)
	for autopilot: Autopilot in _autopilots.values():
		autopilot.remove(agent)
	if training != null:
		training.remove(agent)


## Everyone's episodes begin before anyone observes, since they may share an arena.
func advance() -> void:
	if _people:
		_episodes.begin(_people.filter(_awaits_episode))
	for path: String in _autopilots:
		_autopilots[path].prepare()
	if training != null:
		training.advance()
	for path: String in _autopilots:
		_act(_autopilots[path])


func _act(autopilot: Autopilot) -> void:
	var known := autopilot.error
	autopilot.act()
	if autopilot.error:
		for agent in autopilot.give_up():
			_give_to_person(agent)
		if known.is_empty():
			policy_failed.emit(autopilot.error)


func _mode_of(agent: Agent) -> Mode:
	return mode if agent.node.control_mode == Mode.INHERIT else agent.node.control_mode


func _give_to_person(agent: Agent) -> void:
	if agent.present:
		agent.node.set_heuristic("human")
	_people.append(agent)


func _awaits_episode(agent: Agent) -> bool:
	return agent.state != Agent.State.RUNNING
