extends RefCounted
## Controls agents with one trained policy, on the schedule that it was trained on.

const _Actions := preload("../core/actions.gd")
const _Agent := preload("../core/agent.gd")
const _Episodes := preload("../core/episodes.gd")
const _Masks := preload("../core/masks.gd")
const _Observations := preload("../core/observations.gd")
const _Policy := preload("policy.gd")
const _Spaces := preload("../core/spaces.gd")

## Why the policy cannot run; empty if it can.
var error := ""

var _path: String
var _sample: bool
var _action_repeat: int
var _episodes: _Episodes
var _policy: _Policy
var _spaces: _Spaces
var _observed: _Observations
var _agents: Array[_Agent] = []
var _newcomers: Array[_Agent] = []
var _memories := {}


func _init(path: String, sample: bool, action_repeat: int, episodes: _Episodes) -> void:
	_path = ResourceUID.ensure_path(path).replace("\\", "/")
	if _path and _path.is_relative_path():
		_path = "res://".path_join(_path).simplify_path()
	_action_repeat = maxi(1, action_repeat)
	_sample = sample
	_episodes = episodes


func add(agent: _Agent) -> void:
	_agents.append(agent)
	_newcomers.append(agent)


func remove_leavers() -> void:
	for agent in _agents:
		if agent.is_leaving:
			_memories.erase(agent)
	_agents = _agents.filter(_Agent.stays)
	_newcomers = _newcomers.filter(_Agent.stays)


## Hands back its agents, once it has an [member error].
func release_agents() -> Array[_Agent]:
	var agents := _agents
	for agent in agents:
		agent.release_inputs()
	_agents = []
	_newcomers = []
	return agents


## Collects rewards and begins episodes at the same moments as in training.
func prepare() -> void:
	var due := _is_due()
	var beginning: Array[_Agent] = []
	for agent in _agents:
		if agent.in_play and (due or agent.is_done()):
			agent.discard_reward()
			if agent.is_done():
				agent.state = _Agent.State.OVER
		if due and agent.state != _Agent.State.RUNNING:
			beginning.append(agent)
	_episodes.begin(beginning)


func act() -> void:
	if error or not _is_due():
		return
	while _newcomers and error.is_empty():
		_check(_newcomers.pop_front())
	var actions := {}
	var ended := _decide_for(_agents, actions)
	if ended and not _Agent.reloads_on_reset:
		_episodes.begin(ended)
		_decide_for(ended, actions)
	# All observe before any acts, as in training.
	for agent: _Agent in actions:
		if error.is_empty():
			_Actions.apply_to(agent, actions[agent])


func _is_due() -> bool:
	return _policy == null or (_Agent.tick - _episodes.epoch) % _action_repeat == 0


## Adds their decisions to [param actions]. Returns those who ended an episode as they observed.
func _decide_for(agents: Array[_Agent], actions: Dictionary) -> Array[_Agent]:
	var under_way: Array[_Agent] = []
	for agent in agents:
		if _Agent.may_be_paused and agent.is_paused():
			continue
		if agent.in_play and error.is_empty() and agent.take_turn():
			if not agent.before_first_decision:
				under_way.append(agent)
			actions[agent] = _decide(agent)
	var ended := under_way.filter(func(agent: _Agent) -> bool: return agent.is_done())
	for agent: _Agent in ended:
		actions.erase(agent)
	return ended


func _decide(agent: _Agent) -> Dictionary:
	_observed.clear()
	var is_valid := _observed.add(agent.node.get_obs(), agent.frame_history)
	var mask: Variant = _Masks.of(agent)
	var masks := _Masks.new(_spaces.actions) if mask else null
	if not is_valid or (masks and not masks.add(mask)):
		var problem := _observed.error if _observed.error else masks.error
		error = "Agent %s %s" % [agent.path, problem.format({"step": _step_of(agent)})]
		return {}
	if agent.before_first_decision or not _memories.has(agent):
		_memories[agent] = _policy.empty_memory()
	agent.before_first_decision = false
	if _sample:
		_policy.rng.seed = hash([_episodes.run_seed, agent.place, agent.episode, agent.ticks()])
	return _policy.decide(_observed.columns, _memories[agent], masks.by_key() if masks else {})


func _step_of(agent: _Agent) -> int:
	@warning_ignore("integer_division")
	return agent.ticks() / _action_repeat


func _check(agent: _Agent) -> void:
	if not agent.present:
		return
	var spaces := _Spaces.new(agent.node)
	if spaces.error:
		error = "Agent %s %s" % [agent.path, spaces.error]
	elif _policy == null or not spaces.matches(_spaces):
		_load(spaces, agent)


func _load(spaces: _Spaces, agent: _Agent) -> void:
	var bytes := _Policy.read(_path) if _path else PackedByteArray()
	if _path.is_empty():
		error = "Agent %s has no policy.\nSet onnx_model_path on it, or on Sync." % agent.path
	elif bytes.is_empty():
		error = "The policy %s is missing or empty.\n" % _path
		error += "Put it in the project, with the gdrl plugin enabled so that exports include it."
	else:
		_policy = _Policy.new(bytes, spaces, _sample)
		_spaces = spaces
		if _policy.action_repeat > 0:
			_action_repeat = _policy.action_repeat
		_observed = _Observations.new(spaces)
		if _policy.error:
			error = "The policy %s cannot play %s: %s." % [_path, agent.path, _policy.error]
