extends "notifier.gd"
## Culls a VisibleOnScreenNotifier2D as the renderer does.

## The renderer skips what is fainter than this.
const LEAST_ALPHA := 0.007

var _notifier: VisibleOnScreenNotifier2D
## These stay the same while it is in the tree: its viewport, and itself with the items above it.
var _viewport: Viewport
var _items: Array[CanvasItem] = []
var _is_in_control := false


func _init(notifier: VisibleOnScreenNotifier2D) -> void:
	node = notifier
	_notifier = notifier
	_viewport = notifier.get_viewport()
	var item: CanvasItem = notifier
	while item != null:
		_items.append(item)
		_is_in_control = _is_in_control or item is Control
		item = item.get_parent() as CanvasItem


func is_seen(root: Viewport, others: Array[SubViewport]) -> bool:
	if not _notifier.is_visible_in_tree():
		return false
	if others.is_empty() and (_viewport == root or _viewport is Window):
		return _is_in(root)
	# Split screens show one world in several viewports.
	for viewport: Viewport in [root] + others:
		if _has_its_canvas(viewport) and _is_in(viewport):
			return true
	return false


func hide_from_renderer() -> void:
	RenderingServer.canvas_item_set_visibility_notifier(
		_notifier.get_canvas_item(), false, Rect2(), Callable(), Callable()
	)


func show_to_renderer() -> void:
	_notifier.set_rect(_notifier.get_rect())


func _has_its_canvas(viewport: Viewport) -> bool:
	if _notifier.get_canvas_layer_node() != null:
		return _viewport == viewport
	return viewport.find_world_2d() == _notifier.get_world_2d()


func _is_in(viewport: Viewport) -> bool:
	var canvas := (
		_notifier.get_canvas_transform()
		if _viewport == viewport
		else viewport.get_canvas_transform()
	)
	# The renderer's rectangle always includes the node's origin.
	var area := (
		canvas * _notifier.get_global_transform() * _notifier.get_rect().expand(Vector2.ZERO)
	)
	if not area.intersects(viewport.get_visible_rect(), true):
		return false
	var alpha := 1.0
	var layers := viewport.get_canvas_cull_mask()
	for item in _items:
		alpha *= item.get_modulate().a
		if alpha < LEAST_ALPHA or item.get_visibility_layer() & layers == 0:
			return false
		if _is_in_control and item is Control and item.clip_contents:
			if not area.intersects(canvas * item.get_global_rect(), true):
				return false
		if item.is_set_as_top_level():
			break
	return true
