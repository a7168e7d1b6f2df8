extends RefCounted
## Measures game time for the decisions of policies. Slow motion makes a tick count for less.

## Time is kept in whole parts of a tick, so that no rounding ever skips or repeats a decision.
const PARTS := 1 << 16

## Physics ticks since the game began.
static var tick := 0

## The parts that the current tick counts for.
var tick_length := PARTS

var _began_at := 0
var _lost := 0


## Call this when all episodes begin together, at that tick.
func restart(at: int) -> void:
	_began_at = at
	_lost = 0


## A tick counts in full while a trainer sets the pace.
func count_tick(follows_time_scale: bool) -> void:
	tick += 1
	if not follows_time_scale:
		tick_length = PARTS
	elif Engine.time_scale > 0.0:  # A scale of 0 is a pause.
		tick_length = ceili(Engine.time_scale * PARTS)
	_lost += PARTS - tick_length


func discount_tick() -> void:
	_lost += tick_length


func ticks() -> int:
	@warning_ignore("integer_division")
	return _now() / PARTS


## Whether this tick has reached [param offset] ticks past a multiple of [param period].
func is_due(period: int, offset: int) -> bool:
	return posmod(_now() - offset * PARTS, period * PARTS) < tick_length


func _now() -> int:
	return (tick - _began_at) * PARTS - _lost
