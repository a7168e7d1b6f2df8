extends RefCounted
## Does for on-screen notifiers and enablers what the renderer does when it draws a frame.

## A viewport with this meta counts as drawn, though it is not.
const AS_IF_DRAWN := &"_gdrl_as_if_drawn"
## The renderer skips what is fainter than this.
const LEAST_ALPHA := 0.007
## By the enabler's enable_mode.
const ENABLED_MODES: Array[Node.ProcessMode] = [
	Node.PROCESS_MODE_INHERIT, Node.PROCESS_MODE_ALWAYS, Node.PROCESS_MODE_WHEN_PAUSED
]

var _root: Window
## With a display, some frames are drawn, and the renderer must not notify as well.
var _has_display := DisplayServer.get_name() != "headless"
## By notifier: whether it is on screen.
var _is_on_screen := {}
var _sub_viewports: Array[SubViewport] = []


func _init(root: Window) -> void:
	_root = root


func add(notifier: Node) -> void:
	if not _is_on_screen.has(notifier):
		_is_on_screen[notifier] = false
		notifier.tree_exiting.connect(_remove.bind(notifier), CONNECT_ONE_SHOT)
		if _has_display:
			_hide_from_renderer(notifier)


func add_viewport(viewport: SubViewport) -> void:
	if viewport not in _sub_viewports:
		_sub_viewports.append(viewport)
		viewport.tree_exiting.connect(_remove_viewport.bind(viewport), CONNECT_ONE_SHOT)


func has_work() -> bool:
	return not _is_on_screen.is_empty() or RenderingServer.frame_post_draw.has_connections()


## Call this at the end of each frame.
func update() -> void:
	var is_drawn := _has_display and RenderingServer.render_loop_enabled
	if not is_drawn:
		RenderingServer.frame_pre_draw.emit()
	var changed := []
	for notifier: Node in _is_on_screen:
		if _has_display:
			_hide_from_renderer(notifier)
		if _is_seen(notifier) != _is_on_screen[notifier]:
			changed.append(notifier)
	for notifier: Variant in changed:
		if is_instance_valid(notifier) and _is_on_screen.has(notifier):
			_notify(notifier, not _is_on_screen[notifier])
	if not is_drawn:
		RenderingServer.frame_post_draw.emit()


## Leaves the notifiers to the renderer again.
func hand_back() -> void:
	for notifier: Node in _is_on_screen:
		var property := "rect" if notifier is Node2D else "layers"
		notifier.set(property, notifier.get(property))
	_is_on_screen = {}


func _remove(notifier: Node) -> void:
	_is_on_screen.erase(notifier)


func _remove_viewport(viewport: SubViewport) -> void:
	_sub_viewports.erase(viewport)


func _hide_from_renderer(notifier: Node) -> void:
	if notifier is Node2D:
		RenderingServer.canvas_item_set_visibility_notifier(
			notifier.get_canvas_item(), false, Rect2(), Callable(), Callable()
		)
	else:
		RenderingServer.instance_set_layer_mask(notifier.get_instance(), 0)


func _notify(notifier: Node, is_on: bool) -> void:
	_is_on_screen[notifier] = is_on
	var target: Node
	if notifier is VisibleOnScreenEnabler2D or notifier is VisibleOnScreenEnabler3D:
		target = notifier.get_node_or_null(notifier.enable_node_path)
	var mode := Node.PROCESS_MODE_DISABLED
	if target != null and is_on:
		mode = ENABLED_MODES[notifier.enable_mode]
	notifier.emit_signal(&"screen_entered" if is_on else &"screen_exited")
	if is_instance_valid(target):
		target.process_mode = mode


func _is_seen(notifier: Node) -> bool:
	if not notifier.is_visible_in_tree():
		return false
	if _sub_viewports.is_empty():
		return _is_in_2d(notifier, _root) if notifier is Node2D else _is_in_3d(notifier, _root)
	# Split screens show one world in several viewports.
	for viewport: Viewport in [_root] + _sub_viewports.filter(_is_drawn):
		if notifier is Node3D:
			if viewport.find_world_3d() == notifier.get_world_3d():
				if _is_in_3d(notifier, viewport):
					return true
		elif _shows_canvas_of(notifier, viewport) and _is_in_2d(notifier, viewport):
			return true
	return false


func _is_drawn(viewport: SubViewport) -> bool:
	var is_updated := viewport.render_target_update_mode != SubViewport.UPDATE_DISABLED
	return is_updated or viewport.has_meta(AS_IF_DRAWN)


func _shows_canvas_of(item: CanvasItem, viewport: Viewport) -> bool:
	if item.get_canvas_layer_node() != null:
		return item.get_viewport() == viewport
	return viewport.find_world_2d() == item.get_world_2d()


func _is_in_2d(notifier: VisibleOnScreenNotifier2D, viewport: Viewport) -> bool:
	var canvas := (
		notifier.get_canvas_transform()
		if notifier.get_viewport() == viewport
		else viewport.canvas_transform
	)
	# The renderer's rectangle always includes the node's origin.
	var area := (canvas * notifier.global_transform) * notifier.rect.expand(Vector2.ZERO)
	if not area.intersects(viewport.get_visible_rect(), true):
		return false
	var item: CanvasItem = notifier
	var alpha := 1.0
	var layers := viewport.canvas_cull_mask
	while item != null:
		alpha *= item.modulate.a
		if alpha < LEAST_ALPHA or item.visibility_layer & layers == 0:
			return false
		if item is Control and item.clip_contents:
			if not area.intersects(canvas * item.get_global_rect(), true):
				return false
		item = null if item.top_level else item.get_parent() as CanvasItem
	return true


func _is_in_3d(notifier: VisibleOnScreenNotifier3D, viewport: Viewport) -> bool:
	var camera := viewport.get_camera_3d()
	if camera == null or viewport.disable_3d or camera.cull_mask & notifier.layers == 0:
		return false
	var box := notifier.global_transform * notifier.aabb
	for plane in camera.get_frustum():
		if plane.distance_to(box.get_support(-plane.normal)) >= 0.0:
			return false
	return true
