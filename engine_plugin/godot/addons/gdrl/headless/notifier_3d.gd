extends "notifier.gd"
## Culls a VisibleOnScreenNotifier3D as the renderer does.

var _notifier: VisibleOnScreenNotifier3D


func _init(notifier: VisibleOnScreenNotifier3D) -> void:
	node = notifier
	_notifier = notifier


func is_seen(root: Viewport, others: Array[SubViewport]) -> bool:
	if not _notifier.is_visible_in_tree():
		return false
	if _is_in(root):
		return true
	for viewport in others:
		if _is_in(viewport):
			return true
	return false


func hide_from_renderer() -> void:
	RenderingServer.instance_set_layer_mask(_notifier.get_instance(), 0)


func show_to_renderer() -> void:
	_notifier.set_layer_mask(_notifier.get_layer_mask())


func _is_in(viewport: Viewport) -> bool:
	var camera := viewport.get_camera_3d()
	if camera == null or viewport.is_3d_disabled():
		return false
	if camera.get_cull_mask() & _notifier.get_layer_mask() == 0:
		return false
	if viewport.find_world_3d() != _notifier.get_world_3d():
		return false
	var box := _notifier.get_global_transform() * _notifier.get_aabb()
	for plane in camera.get_frustum():
		if plane.distance_to(box.get_support(-plane.normal)) >= 0.0:
			return false
	return true
