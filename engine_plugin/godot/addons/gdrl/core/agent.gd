extends RefCounted
## Tracks one agent's episodes. It is the core that AIController2D and AIController3D share.

## The episode ended just now, so this is the moment of its final observation.
signal ended(agent: RefCounted)
signal limit_changed(agent: RefCounted)
## Its control_mode or its onnx_model_path was set.
signal control_changed(agent: RefCounted)

enum State {
	NEW,  ## No episode has begun.
	RUNNING,
	ENDING,  ## Ended in this tick, whose reward still counts.
	OVER,  ## Ended in an earlier tick.
	RESTING,  ## Its ending was reported, and it sits out one step.
	GONE,
}

const _Coroutines := preload("coroutines.gd")
const _InputActions := preload("../input/input_actions.gd")
const _LegacyReset := preload("legacy_reset.gd")

## The properties that a controller gives to the one that replaces it.
const HANDED_OVER: Array[String] = [
	"rng",
	"params",
	"heuristic",
	"control_mode",
	"_gdrl_counts",
	"onnx_model_path",
	"policy_reaction_delay",
	"policy_randomness",
]
const NO_TERMS := {}

## Physics ticks since the game began.
static var tick := 0
## False while no agent is paused, which saves asking each.
static var may_be_paused := false
## The value of Sync.reload_on_reset.
static var reloads_on_reset := false
## Whether reset_after is in force, which it is only under a trainer.
static var has_time_limit := false
## While the inspector is open: the probe.gd of the agent that it shows.
static var probe: RefCounted

static var _overridden := {}

## The controller. Untyped, since its 2D and 3D kinds have no common class.
var node: Variant
var id := -1
## Its index among the agents at the last seeded reset, or in the order of arrival since. Its seeds
## depend on this.
var place := 0
## The controller's node path, kept for messages, which may outlive the node.
var path := ""
## Its policy's name and its team, kept for the agent that may replace it.
var role := []
var state := State.NEW:
	set(value):
		state = value
		_update_in_play()
		if is_instance_valid(node) and node.done != is_done():
			node.done = false  # Its setter then copies the truth.
## Whether the controller is in the tree, and so safe to call.
var present := false:
	set(value):
		present = value
		_update_in_play()
## Present, and in an episode whose reward still counts. Stored, since every step asks.
var in_play := false
## Whether it was stopped as this tick began.
var sits_out_tick := false
var truncated := false
var began_at := 0
var before_first_decision := false
var on_request := false
var requested := false
## For an agent that sits out steps: the columns and the row of its last observation.
var last_observation := []
## The same for an observation that was taken for this step, and that has yet to be sent.
var withdrawn_observation := []
## For each of its discrete actions that has several branches, their number.
var branches := {}
## Set while it is being removed from all lists.
var is_leaving := false
## Its latest observations in this episode, if it stacks them.
var frame_history := []
var episode := -1
## Whether its rng and params are already those of the coming episode.
var is_prepared := false
## The control_mode that the game gave it. That of a legacy controller shows the one in force.
var own_mode := 0
## Ticks from a decision to its action.
var reaction_delay := 0
## Actions that have yet to take effect, oldest first. Each is its age and the action.
var delayed_actions := []
## What it presses, if its controller has input_actions.
var inputs: _InputActions
## The reward collected for the current step.
var step_reward := 0.0
## What add_reward() was given, by name: the part of step_reward, and what is not collected yet.
var step_terms := {}
var pending_terms := {}
## The rewards that have been collected in this episode, and those of them that have a name.
var episode_return := 0.0
var episode_terms := {}
## Whether get_reward() has been asked for the last time before it leaves or ends.
var is_collected := false
## Values from record_stat() that nobody has taken yet, by name.
var stats := {}
var keeps_stats := false
var has_info := false
var final_info := {}
## Refers to the own_world.gd that it lives in, if any.
var world: WeakRef
## The AgentGroup that it is under, while it is in the tree.
var group: Node
var legacy := _LegacyReset.new()
## The game keeps its reward, or its done flag, somewhere of its own.
var has_own_zeroing := false
var has_own_done := false

var _sensors := {}
var _was_told_of_end := false
## Null until it has been looked up.
var _overrides_reward: Variant


## Orders agents as their nodes are in the scene tree.
static func is_before(one: RefCounted, other: RefCounted) -> bool:
	return one.present and (not other.present or other.node.is_greater_than(one.node))


static func stays(agent: RefCounted) -> bool:
	return not agent.is_leaving


func _init(controller: Node) -> void:
	node = controller


func inspect() -> void:
	has_own_zeroing = overrides("zero_reward")
	has_own_done = overrides("get_done")
	legacy.possible = not overrides("on_episode_begin")
	legacy.enabled = legacy.enabled and legacy.possible
	node._gdrl_counts = legacy.enabled
	if ProjectSettings.get_setting(_LegacyReset.SETTING, false):
		enable_legacy_reset()


## Call this when the game uses something that only games written for Godot RL Agents use.
func enable_legacy_reset() -> void:
	if legacy.possible and not legacy.enabled:
		legacy.enabled = true
		node._gdrl_counts = true
		node.n_steps = ticks()
		if not overrides("_physics_process"):
			node.set_physics_process(true)


func is_done() -> bool:
	return state > State.RUNNING


## Whether the game has stopped this agent's node, or all time.
func is_stopped() -> bool:
	return present and (Engine.time_scale == 0.0 or not node.can_process())


## Whether it is stopped in mid-episode. One that has asked for a decision still gets it, and so
## does one that ran in the tick at whose end it decides.
func is_paused() -> bool:
	return (
		state == State.RUNNING and sits_out_tick and not (on_request and requested) and is_stopped()
	)


func current_role() -> Array:
	return [node.policy_name, node.team]


func ticks() -> int:
	return 0 if state == State.NEW else tick - began_at


## Hands this agent to another controller, before that enters the tree.
func move_to(replacement: Node) -> void:
	for property in HANDED_OVER:
		replacement.set(property, node.get(property))
	replacement._gdrl = self
	replacement.done = false
	node = replacement
	_sensors = {}
	_overrides_reward = null


func begin() -> void:
	state = State.RUNNING
	began_at = tick
	before_first_decision = true
	frame_history.clear()
	legacy.begin(tick)
	on_request = node.decide_on_request
	_was_told_of_end = false
	is_collected = false
	withdrawn_observation = []
	_Coroutines.call_and_warn(node, "on_episode_begin")
	if present:
		# What built up between episodes belongs to neither, also in a get_reward() of the game's.
		clear_reward()
	if present and has_own_done:
		node.set_done_false()
	step_reward = 0.0
	step_terms = {}
	episode_return = 0.0
	episode_terms = {}
	limit_changed.emit(self)


func add_reward(value: float, term: String) -> void:
	pending_terms[term] = pending_terms.get(term, 0.0) + value
	if not _has_own_reward():
		node.reward += value


## Call this whenever get_reward() has been collected.
func collect_terms() -> void:
	_count_terms()
	for term: String in pending_terms:
		step_terms[term] = step_terms.get(term, 0.0) + pending_terms[term]
		if _has_own_reward():
			step_reward += pending_terms[term]
	pending_terms = {}


## Collects the reward of an agent that does not learn. Only the inspector has a use for it.
func discard_reward() -> void:
	_count_reward(node.get_reward())
	if pending_terms:
		_count_terms()
		pending_terms = {}
	node.zero_reward()


## Drops what belongs to no episode.
func clear_reward() -> void:
	node.get_reward()
	pending_terms = {}
	node.zero_reward()


func is_inspected() -> bool:
	return probe != null and probe.agent == self


func end(by_truncation: bool) -> void:
	if state == State.RUNNING:
		state = State.ENDING
		truncated = by_truncation
		requested = false
		ended.emit(self)
		_tell_of_end(by_truncation)
	elif state == State.ENDING and not by_truncation:
		truncated = false


## Call this when the controller is going for good, at the last moment that it can be called.
func leave() -> void:
	if not is_instance_valid(node):
		return
	var is_news := state == State.RUNNING and not _was_told_of_end
	if is_news:
		_tell_of_end(false)
	if is_news and not keeps_stats and is_inspected():
		discard_reward()
	if is_news or not is_collected:
		collect_last_reward()


## Collects what an agent has earned outside the usual moment, as when it leaves the tree.
func collect_last_reward() -> void:
	if not keeps_stats or (state != State.RUNNING and state != State.ENDING):
		return
	# A get_reward() may pay for each call, so it is not asked again unless more has been earned.
	if not is_collected or node.reward != 0.0 or has_own_zeroing:
		is_collected = true
		var reward: Variant = node.get_reward()
		step_reward += reward if reward is float or reward is int else NAN
		_count_reward(reward)
		collect_terms()
		node.reward = 0.0
		node.zero_reward()
	collect_terms()


## Abandons the episode, which then has no ending.
func rest() -> void:
	state = State.RESTING
	release_inputs()


func release_inputs() -> void:
	delayed_actions.clear()
	if inputs != null:
		inputs.release()


func record_stat(stat_name: String, value: float) -> void:
	if keeps_stats and (state == State.RUNNING or state == State.ENDING):
		stats.get_or_add(stat_name, []).append(value)


## Returns whether the agent decides at this step, and uses up its request.
func take_turn() -> bool:
	var due := requested or not on_request
	requested = false
	return due


## Returns the sensors' readings by node name, or by path where two have the same name.
func read_sensors() -> Dictionary:
	if _sensors.is_empty():
		_find_sensors(node)
	var observation := {}
	for key: String in _sensors:
		if is_instance_valid(_sensors[key]):
			observation[key] = _sensors[key].get_observation()
	return observation


func overrides(method: String) -> bool:
	var key := [node.get_script().get_instance_id(), method]
	if not _overridden.has(key):
		var is_it := func(entry: Dictionary) -> bool: return entry.name == method
		_overridden[key] = node.get_script().get_script_method_list().filter(is_it).size() > 1
	return _overridden[key]


## A get_reward() of the game's might ignore the variable, so terms are then added to its result.
func _has_own_reward() -> bool:
	if _overrides_reward == null:
		_overrides_reward = node.get_script() != null and overrides("get_reward")
	return _overrides_reward


## Adds to the episode's return, which the inspector shows whenever it is opened.
func _count_reward(reward: Variant, terms: Dictionary = NO_TERMS) -> void:
	episode_return += reward if reward is float or reward is int else NAN
	if probe != null and is_inspected():
		probe.note_reward(reward, terms)


func _count_terms() -> void:
	for term: String in pending_terms:
		episode_terms[term] = episode_terms.get(term, 0.0) + pending_terms[term]
	_count_reward(_reward_beside_own(), pending_terms)


## Returns what the pending terms add to the result of get_reward().
func _reward_beside_own() -> float:
	var add := func(sum: float, term: float) -> float: return sum + term
	return pending_terms.values().reduce(add, 0.0) if _has_own_reward() else 0.0


func _tell_of_end(by_truncation: bool) -> void:
	release_inputs()
	if not _was_told_of_end:
		_was_told_of_end = true
		_Coroutines.call_and_warn(node, "on_episode_end", [by_truncation])


func _update_in_play() -> void:
	in_play = present and (state == State.RUNNING or state == State.ENDING)


func _find_sensors(parent: Node) -> void:
	for child in parent.get_children():
		if child is ISensor2D or child is ISensor3D:
			var taken := _sensors.has(str(child.name))
			_sensors[str(node.get_path_to(child) if taken else child.name)] = child
		# Those under another controller are that one's.
		if child.get("_gdrl") == null:
			_find_sensors(child)
