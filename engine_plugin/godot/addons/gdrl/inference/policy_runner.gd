extends RefCounted
## Controls agents with one trained policy, on the schedule that it was trained on.

const _Actions := preload("../core/actions.gd")
const _Agent := preload("../core/agent.gd")
const _Episodes := preload("../core/episodes.gd")
const _Masks := preload("../core/masks.gd")
const _Policy := preload("policy.gd")
const _PolicyCache := preload("policy_cache.gd")
const _Spaces := preload("../core/spaces.gd")

## This many bots decide in one tick, as in training, before any is moved to another.
const TOGETHER := 16

## Why the policy cannot run; empty if it can.
var error := ""
var agents: Array[_Agent] = []

var _path: String
var _sample: bool
var _action_repeat: int
var _episodes: _Episodes
## The latest that was loaded. Agents with other input actions each have their own.
var _policy: _Policy
## By the tick of a step at which they decide: the agents, who are all at 0 unless they are spread.
var _schedule := {}
var _offsets := {}
var _due: Array[_Agent] = []
## By agent, once its spaces have been checked.
var _policies := {}
var _memories := {}
var _explorations := {}
var _is_starting := false


func _init(path: String, sample: bool, action_repeat: int, episodes: _Episodes) -> void:
	_path = _PolicyCache.resolve(path)
	var file := _PolicyCache.load_file(path) if path else null
	_action_repeat = file.action_repeat if file and file.action_repeat else maxi(1, action_repeat)
	_sample = sample
	_episodes = episodes


## [param spread_among] are all runners, if the agent is to decide in the least busy tick.
func add(agent: _Agent, spread_among: Array) -> void:
	var offset := 0
	var fewest := INF
	for candidate in _action_repeat if spread_among else 0:
		var count := 0
		for runner: RefCounted in spread_among:
			count += runner.agents_at(candidate)
		count = maxi(count, TOGETHER - 1)
		if count < fewest:
			offset = candidate
			fewest = count
	agents.append(agent)
	_offsets[agent] = offset
	_schedule.get_or_add(offset, []).append(agent)
	_is_starting = _is_starting or (_policy == null and agent.state == _Agent.State.NEW)


func agents_at(offset: int) -> int:
	return _schedule.get(offset % _action_repeat, []).size()


func remove(agent: _Agent) -> void:
	agents.erase(agent)
	_schedule[_offsets[agent]].erase(agent)
	_offsets.erase(agent)
	_policies.erase(agent)
	_memories.erase(agent)
	_explorations.erase(agent)


## Collects rewards and begins episodes at the same moments as in training.
func prepare() -> void:
	var is_step := _is_starting or _episodes.clock.is_due(_action_repeat, 0)
	_is_starting = false
	_due.clear()
	for offset: int in _schedule:
		if _episodes.clock.is_due(_action_repeat, offset) if offset else is_step:
			_due.append_array(_schedule[offset])
	var beginning: Array[_Agent] = []
	for agent in agents:
		if agent.state == _Agent.State.RUNNING:
			continue
		if agent.in_play:
			agent.discard_reward()
			agent.state = _Agent.State.OVER
		if is_step:
			beginning.append(agent)
	for agent in _due:
		if agent.in_play:
			agent.discard_reward()
	_episodes.begin(beginning)


func act() -> void:
	if _due.is_empty():
		return
	var actions := {}
	var ended := _decide_for(_due, actions)
	if ended and not _Agent.reloads_on_reset:
		_episodes.begin(ended)
		_decide_for(ended, actions)
	# All observe before any acts, as in training.
	for agent: _Agent in actions:
		if error.is_empty():
			var delay: int = agent.node.policy_reaction_delay if agent.present else 0
			agent.reaction_delay = delay if delay >= 0 else _policy.file.reaction_delay
			_Actions.apply_to(agent, actions[agent])


## Adds their decisions to [param actions]. Returns those who ended an episode as they observed.
func _decide_for(deciding: Array[_Agent], actions: Dictionary) -> Array[_Agent]:
	var under_way: Array[_Agent] = []
	for agent in deciding:
		if agent.in_play and error.is_empty() and not _memories.has(agent):
			_check(agent)
	for agent in deciding:
		if _Agent.may_be_paused and agent.is_paused():
			continue
		if agent.in_play and error.is_empty() and agent.take_turn():
			if not agent.before_first_decision:
				under_way.append(agent)
			actions[agent] = _decide(agent)
	var ended: Array[_Agent] = []
	for agent in under_way:
		if agent.is_done():
			ended.append(agent)
			actions.erase(agent)
	return ended


func _decide(agent: _Agent) -> Dictionary:
	var policy: _Policy = _policies[agent]
	var observed := policy.observed
	observed.clear()
	var randomness: float = agent.node.policy_randomness
	var is_valid := observed.add(agent.node.get_obs(), agent.frame_history)
	var mask: Variant = _Masks.of(agent)
	var masks := _Masks.new(policy.spaces.actions) if mask else null
	if not is_valid or (masks and not masks.add(mask)):
		var problem := observed.error if observed.error else masks.error
		error = "Agent %s %s" % [agent.path, problem.format({"step": _step_of(agent)})]
		return {}
	if agent.before_first_decision:
		_forget_episode(agent)
	agent.before_first_decision = false
	if _sample or randomness > 0.0:
		policy.rng.seed = hash([_episodes.run_seed, agent.place, agent.episode, agent.ticks()])
	var allowed := masks.by_key() if masks else {}
	var action := policy.decide(
		observed.columns, _memories[agent], allowed, randomness, _explorations[agent]
	)
	if _Agent.probe != null and agent.is_inspected() and not agent.is_done():
		_Agent.probe.note_scores(policy.scores(), policy.has_logits())
		_Agent.probe.note_decision(policy.spaces, observed.columns, allowed, 0, action)
	return action


func _step_of(agent: _Agent) -> int:
	@warning_ignore("integer_division")
	return agent.ticks() / _action_repeat


func _check(agent: _Agent) -> void:
	var spaces := _Spaces.new(agent.node)
	if spaces.error:
		error = "Agent %s %s" % [agent.path, spaces.error]
	elif (
		_policy == null
		or not (spaces.matches(_policy.spaces) and spaces.presses_like(_policy.spaces))
	):
		_load(spaces, agent)
	if error.is_empty():
		_policies[agent] = _policy
		_forget_episode(agent)


func _forget_episode(agent: _Agent) -> void:
	_memories[agent] = _policies[agent].empty_memory()
	_explorations[agent] = _policies[agent].new_exploration()


func _load(spaces: _Spaces, agent: _Agent) -> void:
	var file := _PolicyCache.load_file(_path, spaces) if _path else null
	if _path.is_empty():
		error = "Agent %s has no policy.\nSet onnx_model_path on it, or on Sync." % agent.path
	elif file == null:
		error = _PolicyCache.MISSING % _path
	else:
		_policy = _Policy.new(file, spaces, _sample)
		if _policy.error:
			error = "The policy %s cannot play %s: %s." % [_path, agent.path, _policy.error]
