extends "player.gd"
## Plays agents with one trained policy, on the schedule that it was trained on.

## The policy cannot play these agents, nor any others.
signal failed(agents: Array, message: String)

const _Actions := preload("actions.gd")
const _Episodes := preload("episodes.gd")
const _Masks := preload("../spaces/masks.gd")
const _Pauses := preload("pauses.gd")
const _Policy := preload("../inference/policy.gd")
const _PolicyCache := preload("../inference/policy_cache.gd")
const _Settings := preload("settings.gd")
const _Spaces := preload("../spaces/spaces.gd")

## This many bots decide in one tick, as in training, before any is moved to another.
const TOGETHER := 16

## Why the policy cannot run; empty if it can.
var error := ""

var _path: String
var _samples := _Settings.samples
var _action_repeat: int
var _episodes: _Episodes
## The latest that was loaded. Agents with other input actions each have their own.
var _policy: _Policy
var _bots: Dictionary[_Agent, _Bot] = {}
## By the tick of a step at which they decide: the agents, who are all at 0 unless they are spread.
var _schedule := {}
var _is_starting := false
## Those of this turn who are yet to begin an episode, to observe, and to decide and act.
var _beginning: Array[_Agent] = []
var _due: Array[_Agent] = []
var _deciding: Array[_Agent] = []


## What the runner keeps of one agent.
class _Bot:
	var offset := 0
	## Null until its spaces have been checked.
	var policy: _Policy
	var memory: PackedFloat32Array
	var exploration: RefCounted
	var observation: Array
	var allowed: Dictionary
	var action: Dictionary

	func forget_episode() -> void:
		memory = policy.empty_memory()
		exploration = policy.new_exploration()


static func preload_policy(path: String) -> void:
	_PolicyCache.load_file(path)


func _init(path: String, presses_input: bool, episodes: _Episodes) -> void:
	_path = _PolicyCache.resolve(path)
	var file := _PolicyCache.load_file(path) if path else null
	_action_repeat = file.action_repeat if file and file.action_repeat else _Settings.action_repeat
	_action_repeat = maxi(1, _action_repeat)
	decides_at_end = presses_input
	_episodes = episodes


func add(agent: _Agent) -> void:
	add_spread(agent, [])


## Has the agent decide in the tick of a step in which [param runners] are least busy.
func add_spread(agent: _Agent, runners: Array) -> void:
	var bot := _Bot.new()
	var fewest := INF
	for candidate in _action_repeat if runners else 0:
		var count := 0
		for runner: RefCounted in runners:
			count += runner.agents_at(candidate)
		count = maxi(count, TOGETHER - 1)
		if count < fewest:
			bot.offset = candidate
			fewest = count
	_bots[agent] = bot
	_schedule.get_or_add(bot.offset, []).append(agent)
	_is_starting = _is_starting or (_policy == null and agent.state == _Agent.State.NEW)


func agents_at(offset: int) -> int:
	return _schedule.get(offset % _action_repeat, []).size()


func remove(leavers: Dictionary) -> void:
	for agent: _Agent in leavers:
		_schedule[_bots[agent].offset].erase(agent)
		_bots.erase(agent)


func begin_turn() -> bool:
	var is_step := _is_starting or _episodes.clock.is_due(_action_repeat, 0)
	_is_starting = false
	_due = []
	_beginning = []
	_deciding = []
	for offset: int in _schedule:
		if _episodes.clock.is_due(_action_repeat, offset) if offset else is_step:
			_due.append_array(_schedule[offset])
	for agent in _bots:
		if agent.state == _Agent.State.RUNNING:
			continue
		if agent.in_play:
			agent.rewards.discard()
			agent.close()
		if is_step:
			_beginning.append(agent)
	return not (_due.is_empty() and _beginning.is_empty())


## The game's get_reward() is called at the same moments as in training.
func collect_rewards() -> _Phase:
	for agent in _due:
		if agent.in_play:
			agent.rewards.discard()
	return _Phase.BEGIN_EPISODES


func begin_episodes() -> _Phase:
	_episodes.begin(_beginning)
	return _Phase.OBSERVE


## Those who end their episode as they observe begin the next, and observe again.
func observe() -> _Phase:
	for agent in _due:
		if agent.in_play and error.is_empty() and _bots[agent].policy == null:
			_check(agent)
	var under_way: Array[_Agent] = []
	for agent in _due:
		if _Pauses.may_be_paused and agent.is_paused():
			continue
		if agent.in_play and error.is_empty() and agent.take_turn():
			if not agent.before_first_decision:
				under_way.append(agent)
			_observe(agent, _bots[agent])
			_deciding.append(agent)
	_due = []
	for agent in under_way:
		if agent.is_done():
			_due.append(agent)
			_deciding.erase(agent)
	if _due and not _Settings.reloads_on_reset:
		_beginning = _due
		return _Phase.BEGIN_EPISODES
	return _Phase.COLLECT_REWARDS if error else _Phase.DECIDE


func decide() -> _Phase:
	for agent in _deciding:
		var bot := _bots[agent]
		var policy := bot.policy
		var randomness: float = agent.node.policy_randomness
		if _samples or randomness > 0.0:
			policy.set_seed(hash([_episodes.run_seed, agent.place, agent.episode, agent.ticks()]))
		bot.action = policy.decide(
			bot.observation, bot.memory, bot.allowed, randomness, bot.exploration
		)
		if agent == _Agent.watched and not agent.is_done():
			agent.scored.emit(policy.scores(), policy.has_logits())
			agent.decided.emit(policy.spaces, bot.observation, bot.allowed, 0, bot.action)
	return _Phase.ACT


func act() -> _Phase:
	for agent in _deciding:
		var delay: int = agent.node.policy_reaction_delay if agent.present else 0
		agent.actuator.set_delay(delay if delay >= 0 else _policy.file.reaction_delay)
		_Actions.apply_to(agent, _bots[agent].action)
	return _Phase.COLLECT_REWARDS


func end_turn() -> void:
	if error:
		failed.emit(_bots.keys(), error)


func _observe(agent: _Agent, bot: _Bot) -> void:
	var observed := bot.policy.observed
	observed.clear()
	var is_valid := observed.add(agent.node.get_obs(), agent.frame_history)
	var mask: Variant = agent.mask()
	var masks := _Masks.new(bot.policy.spaces.actions) if mask else null
	if not is_valid or (masks and not masks.add(mask)):
		var problem := observed.error if observed.error else masks.error
		@warning_ignore("integer_division")
		var step := agent.ticks() / _action_repeat
		error = "Agent %s %s" % [agent.path, problem.format({"step": step})]
		return
	if agent.before_first_decision:
		bot.forget_episode()
		agent.note_decision()
	bot.observation = observed.columns
	bot.allowed = masks.by_key() if masks else {}


func _check(agent: _Agent) -> void:
	var spaces := agent.read_spaces()
	if spaces.error:
		error = "Agent %s %s" % [agent.path, spaces.error]
	elif (
		_policy == null
		or not (spaces.matches(_policy.spaces) and spaces.presses_like(_policy.spaces))
	):
		_load(spaces, agent)
	if error.is_empty():
		_bots[agent].policy = _policy
		_bots[agent].forget_episode()


func _load(spaces: _Spaces, agent: _Agent) -> void:
	var file := _PolicyCache.load_file(_path, spaces) if _path else null
	if _path.is_empty():
		error = "Agent %s has no policy.\nSet onnx_model_path on it, or on Sync." % agent.path
	elif file == null:
		error = _PolicyCache.MISSING % _path
	else:
		_policy = _Policy.new(file, spaces, _samples)
		if _policy.error:
			error = "The policy %s cannot play %s: %s." % [_path, agent.path, _policy.error]
