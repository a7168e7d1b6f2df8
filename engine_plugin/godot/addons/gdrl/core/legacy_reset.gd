extends RefCounted
## Supports a controller written for Godot RL Agents, which counts its own steps and whose game
## resets itself.

## The project setting that `gdrl addon install` turns on in such a project.
const SETTING := "gdrl/controllers_reset_themselves"
const NEVER_READ := (
	"The game does not read needs_reset, so a reset finds %s in the middle of play.\n"
	+ "Turn on Sync.reload_on_reset, or put the game back in on_episode_begin()."
)
## A game may notice its time limit this many ticks after reaching it.
const GRACE_TICKS := 2

## Whether this controller resets in that way.
var enabled := false
## False for a controller with on_episode_begin(), whatever else it uses.
var possible := true
var needs_reset := false
## Whether the game has ever looked at needs_reset.
var was_read := false

var _limit_reached_at := -GRACE_TICKS - 1
var _pending_until := -1


func reach_limit(tick: int) -> void:
	_limit_reached_at = tick


## Returns whether an ending now is a truncation. Long after the limit it is not, since such a game
## never looked at the limit.
func is_time_up(tick: int) -> bool:
	return enabled and tick - _limit_reached_at <= GRACE_TICKS


func begin(tick: int) -> void:
	_limit_reached_at = -GRACE_TICKS - 1
	_pending_until = tick if needs_reset else -1


## Returns whether the game has yet to reset for the episode that has begun. Its `done` then belongs
## to the last episode.
func is_reset_pending(tick: int) -> bool:
	return needs_reset and tick <= _pending_until
