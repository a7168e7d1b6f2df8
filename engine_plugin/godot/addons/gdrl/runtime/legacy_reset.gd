extends RefCounted
## Supports a controller written for Godot RL Agents, which counts its own steps and whose game
## resets itself.

const _Clock := preload("clock.gd")
const _ControllerCalls := preload("../common/controller_calls.gd")

## A game may notice its time limit this many ticks after reaching it.
const GRACE_TICKS := 2

## Whether this controller resets in that way.
var enabled := false
## False for a controller with on_episode_begin(), whatever else it uses.
var possible := true
## The game keeps its done flag somewhere of its own.
var has_own_done := false

var _needs_reset := false
## Whether the game has ever looked at needs_reset.
var _was_read := false
var _limit_reached_at := -GRACE_TICKS - 1
var _pending_until := -1


func inspect(node: Node) -> void:
	has_own_done = _ControllerCalls.overrides(node, "get_done")
	possible = not _ControllerCalls.overrides(node, "on_episode_begin")
	enabled = enabled and possible
	node._gdrl_counts = enabled


## Call this when the game uses something that only games written for Godot RL Agents use.
func enable(node: Node, ticks: int) -> void:
	if possible and not enabled:
		enabled = true
		node._gdrl_counts = true
		node.n_steps = ticks
		if not _ControllerCalls.overrides(node, "_physics_process"):
			node.set_physics_process(true)


func note_read() -> void:
	_was_read = true


func note_needs_reset(value: bool) -> void:
	_needs_reset = value


func is_reset_ignored() -> bool:
	return enabled and _needs_reset and not _was_read


func reach_limit() -> void:
	_limit_reached_at = _Clock.tick


## Returns whether an ending now is a truncation. Long after the limit it is not, since such a game
## never looked at the limit.
func is_time_up() -> bool:
	return enabled and _Clock.tick - _limit_reached_at <= GRACE_TICKS


func begin() -> void:
	_limit_reached_at = -GRACE_TICKS - 1
	_pending_until = _Clock.tick if _needs_reset else -1


## Returns whether the game has yet to reset for the episode that has begun. Its `done` then belongs
## to the last episode.
func is_reset_pending() -> bool:
	return _needs_reset and _Clock.tick <= _pending_until
