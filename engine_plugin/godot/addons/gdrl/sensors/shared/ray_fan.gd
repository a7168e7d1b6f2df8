@tool
extends RefCounted
## Casts a raycast sensor's rays. It re-aims one disabled node for each, which is the fastest way.

const _Layers := preload("layers.gd")
const _Migration := preload("../../common/migration.gd")

## A RayCast2D or a RayCast3D.
var ray: Node
## Where each ray ends. Empty when the sensor has changed.
var targets := []
var has_classes := false
## A node for each ray, once a script has asked for them.
var own_nodes: Variant = null
## Whether the sensor's own body has to be looked for again.
var has_moved := true

var _sensor: Node
## The policies of Godot RL Agents learned with rays that see their own body, and ignore scaling.
var _is_migrated := _Migration.is_migrated()
var _own_parts: Array[Node] = []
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
	_own_parts = []
	has_moved = true
	ray = _new_ray()
	targets = new_targets
	_class_layers = _Layers.split(_sensor.class_layers)
	has_classes = _sensor.class_sensor or not _class_layers.is_empty()


## Makes the rays pass through the nearest body or area above the sensor. A character or a rigid
## body includes the areas under it, such as its hitboxes.
func find_own_body() -> void:
	has_moved = false
	if _is_migrated or not _sensor.exclude_own_body:
		return
	var suffix := "2D" if _sensor is Node2D else "3D"
	var own := _sensor.get_parent()
	while own != null and not own.is_class("CollisionObject" + suffix):
		own = own.get_parent()
	if own != null and own.is_class("Area" + suffix) and _is_mover(own.get_parent()):
		own = own.get_parent()
	_own_parts.assign([own] if own != null else [])
	if _is_mover(own):
		_own_parts.append_array(own.find_children("*", "Area" + suffix, true, false))
		if not own.child_order_changed.is_connected(_on_body_changed):
			own.child_order_changed.connect(_on_body_changed)
	ray.clear_exceptions()
	for node: Node in [ray] + (own_nodes if own_nodes else []):
		_exclude_own_parts(node)


func is_scaled() -> bool:
	var transform: Variant = _sensor.global_transform
	return not _is_migrated and not transform.is_equal_approx(transform.orthonormalized())


func add_classes(collider: Object, readings: Array) -> void:
	var layers := _Layers.of(collider)
	if _sensor.class_sensor:
		readings.append(float(layers & _sensor.collision_mask & _sensor.boolean_class_mask != 0))
	for layer in _class_layers:
		readings.append(float(layers & layer != 0))


func reading_of(node: Node) -> float:
	if not node.is_colliding():
		return 0.0
	var point: Variant = node.get_collision_point()
	var distance: float = (
		_sensor.to_local(point).length()
		if is_scaled()
		else _sensor.global_position.distance_to(point)
	)
	return maxf(0.0, 1.0 - distance / _sensor.ray_length)


func nodes() -> Array:
	if own_nodes == null:
		own_nodes = []
		for target: Variant in targets:
			own_nodes.append(_new_ray())
			own_nodes[-1].target_position = target
			_exclude_own_parts(own_nodes[-1])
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


func _is_mover(node: Node) -> bool:
	return (
		node is CharacterBody2D
		or node is RigidBody2D
		or node is CharacterBody3D
		or node is RigidBody3D
	)


func _on_body_changed() -> void:
	has_moved = true


func _exclude_own_parts(node: Node) -> void:
	for part in _own_parts:
		node.add_exception(part)


func _new_ray() -> Node:
	var node: Node = ClassDB.instantiate("RayCast2D" if _sensor is Node2D else "RayCast3D")
	node.enabled = false
	node.visible = false
	node.collision_mask = _sensor.collision_mask
	node.collide_with_areas = _sensor.collide_with_areas
	node.collide_with_bodies = _sensor.collide_with_bodies
	_sensor.add_child(node, false, Node.INTERNAL_MODE_BACK)
	return node
