@tool
extends RefCounted
## Computes the readings of BodySensor2D and BodySensor3D.

const _Relative := preload("relative.gd")

const NO_BODY := "It has no body. Put it under a physics body, or set Body."


## Returns the sensor's chosen body, or else its nearest ancestor that is a physics body.
static func body_of(sensor: Node) -> Node:
	var node: Node = sensor.body if sensor.body != null else sensor.get_parent()
	while (
		node != null
		and node != sensor.body
		and not (node is PhysicsBody2D or node is PhysicsBody3D)
	):
		node = node.get_parent()
	return node


static func read(sensor: Node) -> Array[float]:
	var values: Array[float] = []
	var body := body_of(sensor)
	if body == null:
		push_error("%s: %s" % [sensor.get_path(), NO_BODY])
		return values
	var velocity: Variant = _Relative.direction_for(body, _Relative.velocity_of(body))
	_Relative.add(_Relative.scaled(velocity, sensor.max_speed), values)
	_add_spin(_spin_of(body), body, sensor.max_spin, values)
	_add_orientation(body, null, values)
	for joint: Node in sensor.joints:
		var first := joint.get_node_or_null(joint.node_a)
		var second := joint.get_node_or_null(joint.node_b)
		if second == null:
			second = first
			first = null
		_add_orientation(second, first, values)
		var spin: Variant = _spin_of(second) - _spin_of(first) if first else _spin_of(second)
		_add_spin(spin, first if first else second, sensor.max_spin, values)
	return values


## Returns lines to the joints, and in a game one for a quarter of a second's movement.
static func lines(sensor: Node) -> Array:
	var result := _Relative.lines_to(sensor.joints, sensor)
	var body := body_of(sensor)
	if body != null:
		var ahead: Variant = body.global_position + _Relative.velocity_of(body) / 4.0
		result.append_array([sensor.to_local(body.global_position), sensor.to_local(ahead)])
	return result


static func _spin_of(body: Node) -> Variant:
	var spin: Variant = body.get("angular_velocity")
	if spin != null:
		return spin
	if body is Node2D:
		return 0.0
	return Vector3.ZERO


static func _add_spin(spin: Variant, frame: Node, limit: float, values: Array[float]) -> void:
	if frame is Node2D:
		values.append(clampf(spin / limit, -1.0, 1.0))
	else:
		_Relative.add(_Relative.scaled(_Relative.direction_for(frame, spin), limit), values)


## Adds the body's axes, seen from [param base] or the world. Unlike angles, these never jump.
static func _add_orientation(body: Node, base: Node, values: Array[float]) -> void:
	var axes := (
		[body.global_transform.x] if body is Node2D else [body.global_basis.y, body.global_basis.z]
	)
	for axis: Variant in axes:
		_Relative.add((_Relative.direction_for(base, axis) if base else axis).normalized(), values)
