extends RefCounted
## Whoever plays some of the agents: a person, a policy in the game, or a trainer.
##
## The tick calls the method of each phase, which returns the phase that comes next. One that
## returns its own phase is called again in a later turn.

enum _Phase { COLLECT_REWARDS, CLOSE_EPISODES, RELOAD, BEGIN_EPISODES, OBSERVE, DECIDE, ACT }

const _Agent := preload("agent.gd")

## For a player in the game: whether it observes and acts as a tick ends.
var decides_at_end := false


func add(_agent: _Agent) -> void:
	pass


## [param _leavers] has each of them as a key.
func remove(_leavers: Dictionary) -> void:
	pass


## False for a trainer that has not met the game's agents yet.
func has_started() -> bool:
	return true


## Called as a tick begins in which agents may be paused, if the turn comes later in that tick.
func note_pauses() -> void:
	pass


## Called once in each tick. Returns whether a step is over, so that the phases are due.
func begin_turn() -> bool:
	return false


func collect_rewards() -> _Phase:
	return _Phase.CLOSE_EPISODES


func close_episodes() -> _Phase:
	return _Phase.BEGIN_EPISODES


func begin_episodes() -> _Phase:
	return _Phase.OBSERVE


func observe() -> _Phase:
	return _Phase.DECIDE


func decide() -> _Phase:
	return _Phase.ACT


func act() -> _Phase:
	return _Phase.COLLECT_REWARDS


func end_turn() -> void:
	pass
