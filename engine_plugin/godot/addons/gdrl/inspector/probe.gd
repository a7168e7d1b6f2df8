extends RefCounted
## Keeps what one agent last observed and chose, and what it has earned in its episode.
##
## Whoever plays the agent reports to it, so that the game's methods are called no more often than
## without it. Nobody does that for a person, so then it asks the agent itself.

signal episode_began
## [param sums] has the return so far, and then each of its named terms.
signal rewarded(step: int, sums: Dictionary)

const _Agent := preload("../runtime/agent.gd")
const _Branches := preload("../spaces/branches.gd")
const _Clock := preload("../runtime/clock.gd")
const _Masks := preload("../spaces/masks.gd")
const _Observations := preload("../spaces/observations.gd")
const _Spaces := preload("../spaces/spaces.gd")

const RETURN := "return"
const OTHER := "other"

var agent: _Agent
## Null until the first decision.
var spaces: _Spaces
## These three are by key.
var observation := {}
var masks := {}
var action := {}
## By key: a number for each choice. They are logits, or else what the choice is worth.
var scores := {}
var are_logits := false
var step := 0
var sums := {RETURN: 0.0}
## The sums of the episode before this one.
var last_sums := {}
## Why a person's agent cannot be observed, as the end of a sentence about it.
var error := ""

var _episode := []
var _return := 0.0
var _terms := {}
var _has_news := false
var _next_scores := {}
var _frames := []
var _observed_at := -1


func _init(inspected: _Agent) -> void:
	follow(inspected)
	if agent.in_play:
		note_reward(agent.rewards.episode_return, agent.rewards.episode_terms)


## Goes on with another agent, and keeps its history.
func follow(inspected: _Agent) -> void:
	agent = inspected
	spaces = null
	_Agent.watch(agent)
	if not agent.decided.is_connected(note_decision):
		agent.decided.connect(note_decision)
		agent.scored.connect(note_scores)
		agent.rewards.collected.connect(note_reward)


## Call this before [method note_decision], if the policy's scores are known.
func note_scores(by_key: Dictionary, logits: bool) -> void:
	_next_scores = by_key
	are_logits = logits


## [param columns] and [param mask_columns] hold several agents' values, and [param row] is ours.
func note_decision(
	own: _Spaces, columns: Array, mask_columns: Dictionary, row: int, chosen: Dictionary
) -> void:
	_follow_episode()
	spaces = own
	action = chosen.duplicate(true)
	scores = _next_scores
	_next_scores = {}
	for index in own.observations.size():
		var space := own.observations[index]
		observation[space.key] = columns[index].slice(row * space.width, (row + 1) * space.width)
	masks = {}
	for space in own.actions:
		if mask_columns.has(space.key):
			var column: PackedByteArray = mask_columns[space.key]
			masks[space.key] = column.slice(row * space.choices, (row + 1) * space.choices)
	step += 1


## Adds to the return. [param terms] name parts of it, also of what another call has added.
func note_reward(total: Variant, terms: Dictionary = {}) -> void:
	_follow_episode()
	_return += total if total is float or total is int else NAN
	for term: String in terms:
		if term != OTHER:
			_terms[term] = _terms.get(term, 0.0) + terms[term]
	_has_news = true


## Brings [member sums] up to date. Call this between ticks, when returns and terms agree.
func settle() -> void:
	if not _has_news:
		return
	_has_news = false
	sums[RETURN] = _return
	var unnamed := _return
	for term: String in _terms:
		sums[term + " (term)" if term == RETURN else term] = _terms[term]
		unnamed -= _terms[term]
	if sums.has(OTHER) or (_terms and absf(unnamed) > 1e-6):
		sums[OTHER] = unnamed
	rewarded.emit(step, sums)


## Returns the chance of each choice of that key, or nothing if the policy has no logits.
func probabilities(key: String) -> Array:
	var logits := Array(scores.get(key, [])).duplicate() if are_logits else []
	var mask: PackedByteArray = masks.get(key, PackedByteArray())
	for index in mini(mask.size(), logits.size()):
		logits[index] = logits[index] if mask[index] else -INF
	var largest: float = logits.max() if logits else 0.0
	var weights := logits.map(func(logit: float) -> float: return exp(logit - largest))
	var total: float = weights.reduce(func(sum: float, one: float) -> float: return sum + one, 0.0)
	return weights.map(func(weight: float) -> float: return weight / total)


## Does for a person's agent what a trainer would do, at each tick.
func watch_person(action_repeat: int) -> void:
	var is_due := _observed_at < 0 or _Clock.tick - _observed_at >= action_repeat
	if agent.state == _Agent.State.ENDING:
		agent.rewards.discard()
	elif not is_due and not _is_new_episode():
		return
	_observed_at = _Clock.tick
	if agent.state == _Agent.State.RUNNING and not agent.is_stopped():
		agent.rewards.discard()
		_observe()


func _observe() -> void:
	var own := spaces if spaces != null else agent.read_spaces()
	error = own.error
	if error:
		return
	var observed := _Observations.new(own)
	var allowed := _Masks.new(own.actions)
	if observed.add(agent.node.get_obs(), _frames) and allowed.add(agent.mask()):
		note_decision(own, observed.columns, allowed.by_key(), 0, _persons_action())
	else:
		error = (observed.error + allowed.error).format({"step": step})


func _persons_action() -> Dictionary:
	var own: Variant = _Branches.split(agent.node.get_action(), agent.actuator.branches)
	var inputs := agent.actuator.inputs
	var held: Dictionary = inputs.held() if inputs != null else {}
	return held.merged(own if own is Dictionary else {}, true)


func _is_new_episode() -> bool:
	return _episode != [agent.get_instance_id(), agent.episode]


func _follow_episode() -> void:
	if _is_new_episode():
		settle()
		last_sums = sums if _episode else {}
		_return = 0.0
		_terms = {}
		_episode = [agent.get_instance_id(), agent.episode]
		sums = {RETURN: 0.0}
		step = 0
		_frames = []
		episode_began.emit()
