@tool
extends RefCounted
## Casts a raycast sensor's rays. It re-aims one disabled node for each, which is the fastest way.

const _Layers := preload("layers.gd")

## A RayCast2D or a RayCast3D.
var ray: Node
## Where each ray ends. Empty when the sensor has changed.
var targets := []
var has_classes := false
## A node for each ray, once a script has asked for them.
var own_nodes: Variant = null

var _sensor: Node
var _class_layers: PackedInt64Array


## Returns the angles in degrees of [param count] rays, each in the middle of its share of the cone.
static func angles(count: int, cone_degrees: float) -> PackedFloat64Array:
	var result := PackedFloat64Array()
	for index in count:
		result.append(cone_degrees * ((index + 0.5) / count - 0.5))
	return result


func _init(sensor: Node) -> void:
	_sensor = sensor


func invalidate() -> void:
	_sensor.update_configuration_warnings()
	targets = []
	for node: Node in own_nodes if own_nodes else []:
		node.queue_free()
	own_nodes = null


func aim(new_targets: Array) -> void:
	if ray != null:
		ray.free()
	ray = _new_ray()
	targets = new_targets
	_class_layers = _Layers.split(_sensor.class_layers)
	has_classes = _sensor.class_sensor or not _class_layers.is_empty()


func add_classes(collider: Object, readings: Array) -> void:
	var layers := _Layers.of(collider)
	if _sensor.class_sensor:
		readings.append(float(layers & _sensor.collision_mask & _sensor.boolean_class_mask != 0))
	for layer in _class_layers:
		readings.append(float(layers & layer != 0))


func reading_of(node: Node) -> float:
	if not node.is_colliding():
		return 0.0
	var distance: float = _sensor.global_position.distance_to(node.get_collision_point())
	return maxf(0.0, 1.0 - distance / _sensor.ray_length)


func nodes() -> Array:
	if own_nodes == null:
		own_nodes = []
		for target: Variant in targets:
			own_nodes.append(_new_ray())
			own_nodes[-1].target_position = target
	return own_nodes


func read_own_nodes() -> Array:
	var readings := []
	for node: Node in own_nodes:
		node.force_raycast_update()
		readings.append(_sensor._get_raycast_distance(node))
		add_classes(node.get_collider(), readings)
	return readings


## Returns a debug line for each ray. In a game, each ends where its ray hits.
func lines() -> Array:
	var result := []
	for target: Variant in targets:
		var reading := 0.0
		if not Engine.is_editor_hint():
			ray.target_position = target
			ray.force_raycast_update()
			reading = reading_of(ray)
		result.append_array([target * 0.0, target * (1.0 - reading)])
	return result


func _new_ray() -> Node:
	var node: Node = ClassDB.instantiate("RayCast2D" if _sensor is Node2D else "RayCast3D")
	node.enabled = false
	node.visible = false
	node.collision_mask = _sensor.collision_mask
	node.collide_with_areas = _sensor.collide_with_areas
	node.collide_with_bodies = _sensor.collide_with_bodies
	_sensor.add_child(node, false, Node.INTERNAL_MODE_BACK)
	return node
