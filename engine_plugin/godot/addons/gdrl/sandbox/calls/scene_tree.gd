extends RefCounted
## Stands in for the scene tree, to hear of quit(), and to know the timers that the game has made.

const _Self := preload("scene_tree.gd")

const MADE_AT := &"_gdrl_made_at"

## Returns true if the game is to go on running.
static var on_quit: Callable

static var _stand_in: _Self
static var _timers: Array[SceneTreeTimer] = []
static var _next_pruning := 64


static func typed(tree: SceneTree) -> _Self:
	if _stand_in == null:
		_stand_in = new()
	return _stand_in if tree != null else null


static func of(receiver: Variant) -> Variant:
	return typed(receiver) if receiver is SceneTree else receiver


## Returns the timers that may still be running, and forgets them.
static func take_timers() -> Array[SceneTreeTimer]:
	var timers := _timers
	_timers = []
	return timers


static func forget() -> void:
	on_quit = Callable()
	_stand_in = null
	_timers = []


static func _may_fire(timer: SceneTreeTimer) -> bool:
	return timer.time_left > 0.0 or timer.get_meta(MADE_AT) >= Engine.get_process_frames() - 1


func quit(exit_code: int = 0) -> void:
	if not (on_quit.is_valid() and on_quit.call()):
		Engine.get_main_loop().quit(exit_code)


func create_timer(
	seconds: float, always: bool = true, in_physics: bool = false, ignores_scale: bool = false
) -> SceneTreeTimer:
	var tree: SceneTree = Engine.get_main_loop()
	var timer := tree.create_timer(seconds, always, in_physics, ignores_scale)
	if not Thread.is_main_thread():
		return timer
	if _timers.size() > _next_pruning:
		_timers = _timers.filter(_may_fire)
		_next_pruning = 64 + 2 * _timers.size()
	timer.set_meta(MADE_AT, Engine.get_process_frames())
	_timers.append(timer)
	return timer
