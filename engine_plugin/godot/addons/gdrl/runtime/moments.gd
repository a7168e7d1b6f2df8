extends RefCounted
## Calls a function at the start or at the end of the running physics tick.
##
## Godot RL Agents observed from its Sync node. Its games count on all that awaited physics_frame
## having finished by then, and its policies on the nodes before Sync having moved. So for them,
## "the start" is the first node's _physics_process(), or that of Sync.

const _Migration := preload("../common/migration.gd")

const FIRST_PRIORITY := -(1 << 30)

var are_in_tree_order := _Migration.decides_in_tree_order()

var _tree: SceneTree
var _first: _Marker
var _at_sync: _Marker
var _pending: Callable


class _Marker:
	extends Node

	var _on_reached: Callable

	func _init(priority: int, on_reached: Callable) -> void:
		process_mode = PROCESS_MODE_ALWAYS
		process_physics_priority = priority
		_on_reached = on_reached

	func _physics_process(_delta: float) -> void:
		_on_reached.call()


func _init(tree: SceneTree) -> void:
	_tree = tree


## Call this once a scene has loaded, a tick before the first [method call_at_start].
func prepare() -> void:
	_pending = Callable()
	if _first == null and (are_in_tree_order or _Migration.is_migrated()):
		_first = _Marker.new(FIRST_PRIORITY, _on_first_node)
		_tree.root.add_child.call_deferred(_first, false, Node.INTERNAL_MODE_FRONT)


func follow(sync: Node) -> void:
	if are_in_tree_order and not (is_instance_valid(_at_sync) and _at_sync.get_parent() == sync):
		_at_sync = _Marker.new(sync.process_physics_priority, _call_pending)
		sync.add_child(_at_sync, false, Node.INTERNAL_MODE_FRONT)


## Call this before the scene is freed, since the marker under its Sync may be in mid-call.
func leave_scene() -> void:
	if is_instance_valid(_at_sync) and _tree.current_scene != null:
		if _tree.current_scene.is_ancestor_of(_at_sync):
			_at_sync.get_parent().remove_child(_at_sync)
			_at_sync.queue_free()


func call_at_start(callback: Callable) -> void:
	if _first == null:
		callback.call()
	else:
		_pending = callback


## A deferred call from a physics timer is the last thing that runs before the physics step.
func call_at_end(callback: Callable) -> void:
	_pending = Callable()
	_tree.create_timer(0.0, true, true).timeout.connect(callback, CONNECT_DEFERRED)


func _on_first_node() -> void:
	if not (is_instance_valid(_at_sync) and _at_sync.is_inside_tree()):
		_call_pending()


func _call_pending() -> void:
	var callback := _pending
	_pending = Callable()
	if callback.is_valid():
		callback.call()
