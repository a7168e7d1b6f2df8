extends RefCounted
## The state of one agent's episode. It is the core that AIController2D and AIController3D share.
##
## Others read its fields, and change them only through its methods.

## The episode ended just now, so this is the moment of its final observation.
signal ended(agent: RefCounted)
signal limit_changed(agent: RefCounted)
## Its control_mode or its onnx_model_path was set.
signal control_changed(agent: RefCounted)
## Its player emits these two for the agent that is [member watched]. [param columns] and
## [param masks] hold several agents' values, and [param row] is this one's.
signal decided(spaces: RefCounted, columns: Array, masks: Dictionary, row: int, action: Dictionary)
signal scored(by_key: Dictionary, are_logits: bool)

enum State {
	NEW,  ## No episode has begun.
	RUNNING,
	ENDING,  ## Ended in this tick, whose reward still counts.
	OVER,  ## Ended in an earlier tick.
	RESTING,  ## Its ending was reported, and it sits out one step.
	GONE,
}

const _Actuator := preload("actuator.gd")
const _Branches := preload("../spaces/branches.gd")
const _Clock := preload("clock.gd")
const _ControllerCalls := preload("../common/controller_calls.gd")
const _LegacyReset := preload("legacy_reset.gd")
const _Migration := preload("../common/migration.gd")
const _RendererFallback := preload("../sensors/shared/renderer_fallback.gd")
const _Rewards := preload("rewards.gd")
const _SensorSet := preload("../sensors/shared/sensor_set.gd")
const _Spaces := preload("../spaces/spaces.gd")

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

## The agent whose rewards and decisions someone follows, if any.
static var watched: RefCounted

var rewards := _Rewards.new()
var actuator := _Actuator.new()
var sensors := _SensorSet.new()
var legacy := _LegacyReset.new()

## The controller. Untyped, since its 2D and 3D kinds have no common class.
var node: Variant
var id := -1
## The controller's node path, kept for messages, which may outlive the node.
var path := ""
## The AgentGroup that it is under, while it is in the tree.
var group: Node
## Refers to the own_world.gd that it lives in, if any.
var world: WeakRef
## The control_mode that the game gave it. That of a legacy controller shows the one in force.
var own_mode := 0
## Whether a trainer plays it.
var learns := false
## Whether the controller is in the tree, and so safe to call.
var present := false

var state := State.NEW
## Present, and in an episode whose reward still counts. Stored, since every step asks.
var in_play := false
var truncated := false
## Its index among the agents at the last seeded reset, or in the order of arrival since. Its seeds
## depend on this and on the number of its episode.
var place := 0
var episode := -1
var began_at := 0
var before_first_decision := false
var on_request := false
var requested := false
## Its latest observations in this episode, if it stacks them.
var frame_history := []
## For a learner that sits out steps: the columns and the row of its last observation.
var last_observation := []

## Whether it was stopped as this tick began.
var _sits_out_tick := false
var _was_told_of_end := false


## Orders agents as their nodes are in the scene tree.
static func is_before(one: RefCounted, other: RefCounted) -> bool:
	return one.present and (not other.present or other.node.is_greater_than(one.node))


static func watch(agent: RefCounted) -> void:
	if watched != null:
		watched.rewards.set_watched(false)
	watched = agent
	if agent != null:
		agent.rewards.set_watched(true)


func _init(controller: Node) -> void:
	node = controller
	rewards.use(controller)


# Coming and going


## The controller has entered the tree, for the first time or again.
func enter() -> void:
	present = true
	_set_state(state)
	rewards.unsettle()
	path = str(node.get_path()).trim_prefix("/root/")
	if group == null:
		group = node
		while group != null and group.get("_gdrl_members") == null:
			group = group.get_parent()
		if group != null:
			group._gdrl_members.append(self)


## It is a new agent, with no episode behind it.
func arrive(new_id: int, new_place: int) -> void:
	_set_state(State.NEW)
	id = new_id
	count_from(new_place, -1)
	rewards.inspect()
	legacy.inspect(node)
	if _Migration.is_migrated():
		legacy.enable(node, ticks())


## The controller has left the tree. It may come back in this tick, as after reparenting.
func exit() -> void:
	settle_reward()
	present = false
	in_play = false
	if group != null:
		group._gdrl_members.erase(self)
		group = null


## Call this when the controller is going for good, at the last moment that it can be called.
func leave() -> void:
	truncated = truncated and state != State.RUNNING
	if not is_instance_valid(node):
		return
	var is_news := state == State.RUNNING and not _was_told_of_end
	if is_news:
		_tell_of_end(false)
	if is_news and not learns and watched == self:
		rewards.discard()
	if is_news or not rewards.is_settled():
		settle_reward()


func retire() -> void:
	_set_state(State.GONE)


## Hands this agent to another controller, before that enters the tree.
func move_to(replacement: Node) -> void:
	for property in HANDED_OVER:
		replacement.set(property, node.get(property))
	replacement._gdrl = self
	replacement.done = false
	node = replacement
	sensors = _SensorSet.new()
	rewards.use(replacement)


func live_in(own_world: RefCounted) -> void:
	world = weakref(own_world)


func take_id_of(leaver: RefCounted) -> void:
	id = leaver.id


# Who plays it


func set_own_mode(mode: int) -> void:
	own_mode = mode
	control_changed.emit(self)


func tell_of_player(heuristic: String, mode: int) -> void:
	node.set_heuristic(heuristic)
	if legacy.enabled:
		var own := own_mode
		node.control_mode = mode
		own_mode = own


func start_learning() -> void:
	learns = true


# Episodes


func count_from(new_place: int, last_episode: int) -> void:
	place = new_place
	episode = last_episode


func begin() -> void:
	_set_state(State.RUNNING)
	began_at = _Clock.tick
	before_first_decision = true
	on_request = node.decide_on_request
	_was_told_of_end = false
	forget_frames()
	legacy.begin()
	rewards.unsettle()
	_ControllerCalls.call_and_warn(node, "on_episode_begin")
	if present:
		rewards.drop()
	if present and legacy.has_own_done:
		node.set_done_false()
	rewards.begin_episode()
	limit_changed.emit(self)


func end(by_truncation: bool) -> void:
	if state == State.RUNNING:
		_set_state(State.ENDING)
		truncated = by_truncation
		requested = false
		ended.emit(self)
		_tell_of_end(by_truncation)
	elif state == State.ENDING and not by_truncation:
		truncated = false


## The tick in which it ended is over, and later rewards belong to no episode.
func close() -> void:
	_set_state(State.OVER)


## It waits for its next episode. One that is running is abandoned, and has no ending.
func rest() -> void:
	_set_state(State.RESTING)
	actuator.release()


## Has a game that resets itself do so, and abandons the episode.
func ask_game_to_reset(params: Dictionary) -> void:
	_set_state(State.NEW)
	node.params = params
	node.needs_reset = true


## Collects what a learner has earned outside the usual moment.
func settle_reward() -> void:
	if is_earning():
		rewards.settle()


## Whether a trainer is still to hear of its rewards and stats.
func is_earning() -> bool:
	return learns and (state == State.RUNNING or state == State.ENDING)


func is_done() -> bool:
	return state > State.RUNNING


func ticks() -> int:
	return 0 if state == State.NEW else _Clock.tick - began_at


## Takes the fields that a snapshot has saved.
func restore(fields: Dictionary, ticks_played: int) -> void:
	for field: String in fields:
		(self if field in self else rewards).set(field, fields[field])
	_set_state(state)
	began_at = _Clock.tick - ticks_played


# Pauses


## Whether the game has stopped this agent's node, or all time.
func is_stopped() -> bool:
	return present and (Engine.time_scale == 0.0 or not node.can_process())


## Call this as a tick begins. Returns whether it is stopped.
func note_stop() -> bool:
	_sits_out_tick = is_stopped()
	return _sits_out_tick


## Whether it is stopped in mid-episode. One that has asked for a decision still gets it, and so
## does one that ran in the tick at whose end it decides.
func is_paused() -> bool:
	var has_asked := on_request and requested
	return state == State.RUNNING and _sits_out_tick and not has_asked and is_stopped()


func discount_tick() -> void:
	began_at += 1


# Decisions


func read_spaces() -> _Spaces:
	var inputs := actuator.inputs
	var spaces := _Spaces.new(node, inputs.spaces if inputs != null else {})
	spaces.note_renderers(_RendererFallback.renderers)
	actuator.add_branches(spaces.branches)
	if inputs != null:
		spaces.add_player(inputs.names_by_key())
	return spaces


## One whose episode has ended may allow nothing, so it then has no mask.
func mask() -> Variant:
	var given: Variant = node.get_action_mask()
	if is_done():
		return {}
	return _Branches.split(given, actuator.branches) if actuator.branches else given


func set_requested(is_requested: bool) -> void:
	requested = is_requested


## Returns whether the agent decides at this step, and uses up its request.
func take_turn() -> bool:
	var due := requested or not on_request
	requested = false
	return due


## With false, it takes back the first decision of the episode.
func note_decision(has_decided: bool = true) -> void:
	before_first_decision = not has_decided


func keep_observation(columns: Array, row: int) -> void:
	last_observation = [columns, row]


func forget_frames() -> void:
	frame_history.clear()


func _set_state(new_state: int) -> void:
	# With State as a type, Godot would take an autoload of that name for it.
	@warning_ignore("int_as_enum_without_cast")
	state = new_state
	in_play = present and (state == State.RUNNING or state == State.ENDING)
	if is_instance_valid(node) and node.done != is_done():
		node.done = false  # Its setter then copies the truth.


func _tell_of_end(by_truncation: bool) -> void:
	actuator.release()
	if not _was_told_of_end:
		_was_told_of_end = true
		_ControllerCalls.call_and_warn(node, "on_episode_end", [by_truncation])
