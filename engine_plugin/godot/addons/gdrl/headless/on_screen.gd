extends RefCounted
## Does for on-screen notifiers and enablers what the renderer does when it draws a frame.

const _Notifier := preload("notifier.gd")
const _Notifier2D := preload("notifier_2d.gd")
const _Notifier3D := preload("notifier_3d.gd")

## A viewport with this meta counts as drawn, though it is not.
const AS_IF_DRAWN := &"_gdrl_as_if_drawn"
## By the enabler's enable_mode.
const ENABLED_MODES: Array[Node.ProcessMode] = [
	Node.PROCESS_MODE_INHERIT, Node.PROCESS_MODE_ALWAYS, Node.PROCESS_MODE_WHEN_PAUSED
]

var _root: Window
## With a display, some frames are drawn, and the renderer must not notify as well.
var _has_display := DisplayServer.get_name() != "headless"
## By node.
var _notifiers := {}
var _sub_viewports: Array[SubViewport] = []


func _init(root: Window) -> void:
	_root = root


func add(node: Node) -> void:
	if not _notifiers.has(node):
		_notifiers[node] = _Notifier2D.new(node) if node is Node2D else _Notifier3D.new(node)
		node.tree_exiting.connect(_remove.bind(node), CONNECT_ONE_SHOT)
		if _has_display:
			_notifiers[node].hide_from_renderer()


func add_viewport(viewport: SubViewport) -> void:
	if viewport not in _sub_viewports:
		_sub_viewports.append(viewport)
		viewport.tree_exiting.connect(_remove_viewport.bind(viewport), CONNECT_ONE_SHOT)


func has_work() -> bool:
	return not _notifiers.is_empty() or RenderingServer.frame_post_draw.has_connections()


## Call this at the end of each frame.
func update() -> void:
	var is_drawn := _has_display and RenderingServer.render_loop_enabled
	if not is_drawn:
		RenderingServer.frame_pre_draw.emit()
	var others := _sub_viewports.filter(_is_drawn) if _sub_viewports else _sub_viewports
	var changed := []
	for notifier: _Notifier in _notifiers.values():
		if _has_display:
			notifier.hide_from_renderer()
		if notifier.is_seen(_root, others) != notifier.is_on_screen:
			changed.append(notifier)
	for notifier: _Notifier in changed:
		# What an earlier one has announced may have taken it out of the tree.
		if is_instance_valid(notifier.node) and _notifiers.has(notifier.node):
			_notify(_notifiers[notifier.node])
	if not is_drawn:
		RenderingServer.frame_post_draw.emit()


## Leaves the notifiers to the renderer again.
func hand_back() -> void:
	for notifier: _Notifier in _notifiers.values():
		notifier.show_to_renderer()
	_notifiers = {}


func _remove(node: Node) -> void:
	_notifiers.erase(node)


func _remove_viewport(viewport: SubViewport) -> void:
	_sub_viewports.erase(viewport)


func _notify(notifier: _Notifier) -> void:
	var node := notifier.node
	var is_on := not notifier.is_on_screen
	notifier.is_on_screen = is_on
	var target: Node
	if node is VisibleOnScreenEnabler2D or node is VisibleOnScreenEnabler3D:
		target = node.get_node_or_null(node.enable_node_path)
	var mode := Node.PROCESS_MODE_DISABLED
	if target != null and is_on:
		mode = ENABLED_MODES[node.enable_mode]
	node.emit_signal(&"screen_entered" if is_on else &"screen_exited")
	if is_instance_valid(target):
		target.process_mode = mode


func _is_drawn(viewport: SubViewport) -> bool:
	var is_updated := viewport.render_target_update_mode != SubViewport.UPDATE_DISABLED
	return is_updated or viewport.has_meta(AS_IF_DRAWN)
