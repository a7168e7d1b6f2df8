@tool
extends RefCounted
## Converts other nodes' positions and velocities to a sensor's coordinates. Vectors are 2D or 3D.


static func add(vector: Variant, into: Array) -> void:
	into.append(vector.x)
	into.append(vector.y)
	if vector is Vector3:
		into.append(vector.z)


## Returns the vector divided by [param limit], and never longer than 1.
static func scaled(vector: Variant, limit: float) -> Variant:
	return vector.limit_length(limit) / limit


## Returns a node's position in the sensor's coordinates, or zero if it has been freed.
static func position_of(node: Variant, sensor: Node) -> Variant:
	if is_instance_valid(node) and node.is_inside_tree():
		return sensor.to_local(node.global_position)
	return sensor.position * 0.0


## Converts a direction of the world to the axes of [param node], whatever its scale.
static func direction_for(node: Node, direction: Variant) -> Variant:
	if node is Node2D:
		return direction.rotated(-node.global_rotation)
	return direction * node.global_basis.orthonormalized()


static func velocity_of(node: Node) -> Variant:
	for property: String in ["linear_velocity", "velocity"]:
		if typeof(node.get(property)) == typeof(node.position):
			return node.get(property)
	return node.position * 0.0


static func lines_to(nodes: Array, sensor: Node) -> Array:
	var lines := []
	for node: Variant in nodes:
		lines.append_array([sensor.position * 0.0, position_of(node, sensor)])
	return lines


## Returns a position sensor's reading. [param axes] has a bool for each axis.
static func positions(sensor: Node, axes: Array[bool]) -> Array[float]:
	var values: Array[float] = []
	var to_local: Variant = sensor.global_transform.affine_inverse()
	var limit: float = sensor.max_distance
	var separate: bool = sensor.use_separate_direction
	var shown := range(axes.size()).filter(func(axis: int) -> bool: return axes[axis])
	for node: Variant in sensor.objects_to_observe:
		var there: bool = is_instance_valid(node) and node.is_inside_tree()
		var place: Variant = to_local * node.global_position if there else to_local.origin * 0.0
		var length: float = place.length()
		var unit := maxf(length, 1e-20 if separate else limit)
		for axis: int in shown:
			values.append(place[axis] / unit)
		if separate:
			values.append(minf(length / limit, 1.0))
	return values
