extends RefCounted
## A controller written for Godot RL Agents counts its own steps, and its game resets itself.

## What `gdrl addon install` sets in such a project.
const SETTING := "gdrl/controllers_reset_themselves"
## A game may notice its time limit this many ticks after reaching it.
const GRACE_TICKS := 2

## Whether this controller is one of those.
var enabled := false
## False for a controller with on_episode_begin(), whatever else it uses.
var possible := true
var needs_reset := false

var _limit_reached_at := -GRACE_TICKS - 1
var _pending_until := -1


func reach_limit(tick: int) -> void:
	_limit_reached_at = tick


## Long after the limit, an ending is the game's own: it never looked at the limit.
func is_time_up(tick: int) -> bool:
	return enabled and tick - _limit_reached_at <= GRACE_TICKS


func begin(tick: int) -> void:
	_limit_reached_at = -GRACE_TICKS - 1
	_pending_until = tick if needs_reset else -1


## The game has yet to reset for the episode that has begun, so its `done` is the last one's.
func is_reset_pending(tick: int) -> bool:
	return needs_reset and tick <= _pending_until
