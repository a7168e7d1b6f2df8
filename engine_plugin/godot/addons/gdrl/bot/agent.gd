extends "../ai_controller_2d.gd"
## The agent of a described game, for one round. docs/no-code.md describes what it is given.

const _Ends := preload("ends.gd")
const _Score := preload("score.gd")
const _Sight := preload("sight.gd")
const _Things := preload("things.gd")

## In a game that waits for moves, a policy that sees no change would repeat its move for ever.
## After this many seconds, each move is tried in turn.
const PATIENCE := 0.3
## In any game, a policy may wait or go round in circles where nothing happens without it. So a move
## is also tried for it after this many seconds in which it has only seen the same few things.
const LOOP_SECONDS := 3.0
const LONGEST_LOOP := 8

## The node that the controls move. It is null in a game with none, and while it is gone.
var player: Node

var _description: Dictionary
var _root: Window
var _tick_seconds: float
var _things: _Things
var _sight: _Sight
var _ends: _Ends
var _scores: Array[_Score] = []
var _last_action := {}
var _last_seen := {}
var _changed_at := 0
var _waits_for_moves := false
var _moves_tried := 0
## The hashes of its last different observations, and the tick at which it got the newest.
var _recent: Array[int] = []
var _saw_news_at := 0
var _loops := 0


## Call this before it enters the tree.
func describe(description: Dictionary, tree: SceneTree) -> void:
	var rate: int = ProjectSettings.get_setting("physics/common/physics_ticks_per_second")
	_description = description
	_root = tree.root
	_tick_seconds = 1.0 / rate
	input_actions = description.controls
	reset_after = roundi(description.episode_seconds * rate)
	var kinds := _Sight.kinds_in(description.sees) + [description.get("player_kind", "")]
	for entry: Dictionary in description.score:
		_scores.append(_Score.new(entry))
		kinds.append(_Score.kind_in(entry.path))
	_things = _Things.new(tree, kinds.filter(func(kind: String) -> bool: return kind != ""))
	_sight = _Sight.new(description.sees)
	_ends = _Ends.new(tree, description.get("ends", []))
	_waits_for_moves = _ends.lists("still")
	_find_player()


## Whether the game has a player, if it is to have one, and is not over.
func is_ready_to_play(tree: SceneTree) -> bool:
	if _description.get("player") and player == null:
		return false
	return not tree.paused and _ends.find(player, 0.0, 0.0).is_empty()


func is_running() -> bool:
	return _gdrl.state == _Agent.State.RUNNING


func on_episode_begin() -> void:
	for score in _scores:
		score.take_change(_things, 0.0)


## Call this at each tick.
func follow_game() -> void:
	_find_player()
	for score in _scores:
		if score.property != null:
			if score.property.has_changed():
				_pay(score, 0.0)
		elif not score.is_of_things() and not _gdrl.is_stopped():
			_pay(score, _tick_seconds)
	var has_tried_all := _waits_for_moves and _moves_tried > _gdrl.actuator.inputs.names.size()
	var ending := _ends.find(player, _tick_seconds, _still_seconds() if has_tried_all else 0.0)
	if ending:
		add_reward(ending.get("reward", 0.0), "ending")
		end_episode()


func get_obs() -> Dictionary:
	_find_player()
	var seen := _sight.read(player, _description.has("player"), _things)
	if seen != _last_seen:
		_changed_at = n_steps
		_moves_tried = 0
	_last_seen = seen.duplicate()
	var digest := seen.hash()
	if digest not in _recent:
		_recent = _recent.slice(1 - LONGEST_LOOP)
		_recent.append(digest)
		_saw_news_at = n_steps
	# A button has to be let go before it can be pressed again.
	var held := PackedFloat32Array()
	for key: String in _gdrl.actuator.inputs.choices:
		for choice: int in _gdrl.actuator.inputs.choices[key].size():
			held.append(float(_last_action.get(key) == choice + 1))
	if held:
		seen["held"] = held
	return seen


func get_reward() -> float:
	# Things also go with their scene, which earns nothing.
	for score in _scores if _ends.is_same_scene() else ([] as Array[_Score]):
		if score.is_of_things():
			_pay(score, 0.0)
	return reward


func set_action(action: Dictionary) -> void:
	_last_action = action
	if not is_running():
		return
	if _waits_for_moves and _still_seconds() >= PATIENCE:
		_try_move(_moves_tried)
		_moves_tried += 1
	elif (n_steps - _saw_news_at) * _tick_seconds >= LOOP_SECONDS:
		_try_move(_loops)
		_loops += 1
		_saw_news_at = n_steps


func on_episode_end(_truncated: bool) -> void:
	get_reward()
	record_stat("score", _scores[0].total * signf(_scores[0].weight))


## Presses that choice of each control, in place of the policy's.
func _try_move(number: int) -> void:
	var inputs := _gdrl.actuator.inputs
	_last_action = _last_action.duplicate()
	for key: String in inputs.choices:
		_last_action[key] = 1 + number % inputs.choices[key].size()
	inputs.press(_last_action)


func _still_seconds() -> float:
	return (n_steps - _changed_at) * _tick_seconds


func _pay(score: _Score, seconds: float) -> void:
	var change := score.take_change(_things, seconds)
	if change != 0.0:
		add_reward(change * score.weight, score.term)


func _find_player() -> void:
	if is_instance_valid(player) and player.is_inside_tree():
		return
	player = _root.get_node_or_null(_description.player) if _description.has("player") else null
	if player == null and _description.has("player_kind"):
		player = _things.of_kind(_description.player_kind).slice(0, 1).pop_back()
	if player != null and not _Things.has_position(player):
		player = null
