extends RefCounted
## Collects what one agent earns: for the step that a trainer will be told of, and for its episode.

## Emitted only while it is watched. [param terms] name parts of this total, or of the one before.
signal collected(total: Variant, terms: Dictionary)

const _ControllerCalls := preload("../common/controller_calls.gd")

const NO_TERMS := {}

## What has been collected in this step, and the parts of it that have a name.
var step_reward := 0.0
var step_terms := {}
## What add_reward() was given, by name, and what is not collected yet.
var pending_terms := {}
## The same as the first two, for the whole episode.
var episode_return := 0.0
var episode_terms := {}
## Values from record_stat() that nobody has taken yet, by name.
var stats := {}
## The game keeps its reward somewhere of its own.
var has_own_zeroing := false

## The controller. Untyped, since its 2D and 3D kinds have no common class.
var _node: Variant
## Whether get_reward() has been asked for the last time before the agent leaves or ends.
var _is_settled := false
var _is_watched := false
## Null until it has been looked up.
var _overrides_reward: Variant


func use(controller: Node) -> void:
	_node = controller
	_overrides_reward = null


func inspect() -> void:
	has_own_zeroing = _ControllerCalls.overrides(_node, "zero_reward")


func set_watched(is_watched: bool) -> void:
	_is_watched = is_watched


func add(value: float, term: String) -> void:
	pending_terms[term] = pending_terms.get(term, 0.0) + value
	if not _has_own_reward():
		_node.reward += value


func add_stat(stat_name: String, value: float) -> void:
	stats.get_or_add(stat_name, []).append(value)


## Adds get_reward() to the step's reward. Returns what is wrong with it, as a sentence's end.
func collect() -> String:
	var reward: Variant = _node.get_reward()
	var problem := ""
	if reward is not float and reward is not int:
		problem = "sent the reward %s at step {step}.\nIt must be a number." % [reward]
		reward = NAN
	step_reward += reward
	episode_return += reward
	if _is_watched:
		collected.emit(reward, NO_TERMS)
	if pending_terms:
		collect_terms()
	_node.reward = 0.0
	if has_own_zeroing:
		_node.zero_reward()
	return problem


func collect_terms() -> void:
	for term: String in pending_terms:
		step_terms[term] = step_terms.get(term, 0.0) + pending_terms[term]
		if _has_own_reward():
			step_reward += pending_terms[term]
	_count_terms()


## Collects outside the usual moment, as when the agent leaves the tree.
func settle() -> void:
	# A get_reward() may pay for each call, so it is not asked again unless more has been earned.
	if not _is_settled or _node.reward != 0.0 or has_own_zeroing:
		_is_settled = true
		collect()
	collect_terms()


func is_settled() -> bool:
	return _is_settled


## Call this when the agent plays on, or again.
func unsettle() -> void:
	_is_settled = false


## Collects for an agent that does not learn, whose return only the inspector shows.
func discard() -> void:
	var reward: Variant = _node.get_reward()
	episode_return += reward if reward is float or reward is int else NAN
	if _is_watched:
		collected.emit(reward, NO_TERMS)
	if pending_terms:
		_count_terms()
	_node.zero_reward()


## Drops what has built up between episodes, also in a get_reward() of the game's.
func drop() -> void:
	_node.get_reward()
	drop_terms()
	_node.zero_reward()


func drop_terms() -> void:
	pending_terms = {}


func begin_episode() -> void:
	step_reward = 0.0
	step_terms = {}
	episode_return = 0.0
	episode_terms = {}


func take_reward() -> float:
	var reward := step_reward
	step_reward = 0.0
	return reward


func take_terms() -> Dictionary:
	var terms := step_terms
	step_terms = {}
	return terms


func take_stats() -> Dictionary:
	var taken := stats
	stats = {}
	return taken


## Undoes the three methods above. Null leaves that part as it is.
func put_back(reward: float, terms: Variant, taken_stats: Variant) -> void:
	step_reward += reward
	step_terms = terms if terms else step_terms
	stats = stats if taken_stats == null else taken_stats


## A get_reward() of the game's might ignore the variable, so terms are then added to its result.
func _has_own_reward() -> bool:
	if _overrides_reward == null:
		_overrides_reward = (
			_node.get_script() != null and _ControllerCalls.overrides(_node, "get_reward")
		)
	return _overrides_reward


## Moves the pending terms to those of the episode.
func _count_terms() -> void:
	var beside_own := 0.0
	for term: String in pending_terms:
		episode_terms[term] = episode_terms.get(term, 0.0) + pending_terms[term]
		beside_own += pending_terms[term] if _has_own_reward() else 0.0
	episode_return += beside_own
	if _is_watched:
		collected.emit(beside_own, pending_terms)
	pending_terms = {}
