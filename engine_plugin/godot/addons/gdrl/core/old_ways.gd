extends RefCounted
## A controller written for Godot RL Agents counts its own steps, and its game resets itself.

## What `gdrl addon install` sets in such a project.
const SETTING := "gdrl/controllers_reset_themselves"
## A game may notice its time limit this many ticks after reaching it.
const SLACK := 2

## Whether this controller is one of those.
var apply := false
## False for a controller with on_episode_begin(), whatever else it uses.
var possible := true
var needs_reset := false

var _limit_reached_at := -SLACK - 1
var _behind_until := -1


func reach_limit(tick: int) -> void:
	_limit_reached_at = tick


## Long after the limit, an ending is the game's own: it never looked at the limit.
func is_time_up(tick: int) -> bool:
	return apply and tick - _limit_reached_at <= SLACK


func begin(tick: int) -> void:
	_limit_reached_at = -SLACK - 1
	_behind_until = tick if needs_reset else -1


## The game has yet to reset for the episode that has begun, so its `done` is the last one's.
func is_behind(tick: int) -> bool:
	return needs_reset and tick <= _behind_until
