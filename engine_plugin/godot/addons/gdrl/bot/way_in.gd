extends RefCounted
## Takes the steps from a game's launch to its play: clicks, presses and waits.

const _Buttons := preload("buttons.gd")
const _NodePaths := preload("../common/node_paths.gd")
const _VirtualDevice := preload("../input/virtual_device.gd")

const PRESS_TICKS := 2

var _tree: SceneTree
var _steps: Array
var _ticks := 0


func _init(tree: SceneTree, steps: Array) -> void:
	_tree = tree
	_steps = steps.duplicate()


## For a game that is in its level already, with the menus behind it.
func skip_missing_buttons() -> void:
	var applies := func(step: Dictionary) -> bool:
		return not step.get("click") or _NodePaths.node_at(step.click) != null
	_steps = _steps.filter(applies)


## The button that it waits for, if any.
func awaited() -> String:
	return _steps[0].get("click", "") if _steps else ""


## Call this at each tick. Returns true once all steps are behind it.
func advance() -> bool:
	if _steps.is_empty():
		return true
	_ticks += 1
	if _take(_steps[0]):
		_steps.pop_front()
		_ticks = 0
	return false


func _take(step: Dictionary) -> bool:
	if step.has("wait"):
		var rate: int = ProjectSettings.get_setting("physics/common/physics_ticks_per_second")
		return _ticks >= step.wait * rate
	if step.has("press"):
		_VirtualDevice.set_strength(step.press, 1.0 if _ticks <= PRESS_TICKS else 0.0)
		return _ticks > PRESS_TICKS
	var control := _NodePaths.node_at(step.click) as Control
	# A container places its children in the frame after they appear.
	if control == null or _ticks <= PRESS_TICKS or not _Buttons.is_offered(control):
		return false
	_Buttons.click.call_deferred(control)
	return true
