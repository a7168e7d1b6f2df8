@tool
extends RefCounted
## Computes the readings of NearestSensor2D and NearestSensor3D.

const _Relative := preload("relative.gd")


## Returns the members that the sensor sees, nearest first. Equal distances keep the tree's order.
static func find(sensor: Node) -> Array:
	var members := sensor.get_tree().get_nodes_in_group(sensor.group)
	var origin: Variant = sensor.global_position
	var kind := "Node2D" if sensor is Node2D else "Node3D"
	var ranked := PackedVector2Array()
	for index in members.size():
		var member := members[index]
		if member.is_class(kind):
			var distance: float = origin.distance_to(member.global_position)
			if distance <= sensor.max_distance and _counts(member, sensor):
				ranked.append(Vector2(distance, index))
	ranked.sort()
	var nearest := []
	for entry in ranked.slice(0, sensor.count):
		nearest.append(members[int(entry.y)])
	return nearest


static func read(sensor: Node) -> Array[float]:
	var values: Array[float] = []
	for member: Node in find(sensor):
		values.append(1.0)
		var offset: Variant = member.global_position - sensor.global_position
		_Relative.add(_Relative.direction_for(sensor, offset) / sensor.max_distance, values)
		if sensor.include_velocity:
			var velocity: Variant = _Relative.direction_for(sensor, _Relative.velocity_of(member))
			_Relative.add(_Relative.scaled(velocity, sensor.max_speed), values)
	var axes := 2 if sensor is Node2D else 3
	values.resize(sensor.count * (1 + axes * (2 if sensor.include_velocity else 1)))
	return values


static func _counts(member: Node, sensor: Node) -> bool:
	if member == sensor or member.is_ancestor_of(sensor) or member.is_queued_for_deletion():
		return false
	return sensor.within == null or sensor.within.is_ancestor_of(member)
