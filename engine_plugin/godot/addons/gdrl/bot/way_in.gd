extends RefCounted
## Takes the steps from a game's launch to its play: clicks, presses and waits.

const _Buttons := preload("buttons.gd")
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
		return not step.get("click") or _node_at(step.click) != null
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
	var control := _node_at(step.click) as Control
	# A container places its children in the frame after they appear.
	if control == null or _ticks <= PRESS_TICKS or not _Buttons.is_offered(control):
		return false
	_Buttons.click.call_deferred(control)
	return true


## A node with no name of its own is named by its scene or class and its place, as in @Button@2.
func _node_at(path: String) -> Node:
	var node: Node = _tree.root
	for part in path.trim_prefix("/root/").split("/"):
		if node == null or not part.begins_with("@"):
			node = node.get_node_or_null(part) if node != null else null
			continue
		var is_alike := func(child: Node) -> bool:
			var kind := (
				child.scene_file_path.get_file() if child.scene_file_path else child.get_class()
			)
			return child.name.begins_with("@") and kind == part.get_slice("@", 1)
		var place := maxi(part.get_slice("@", 2).to_int(), 1)
		node = node.get_children().filter(is_alike).slice(place - 1, place).pop_back()
	return node
