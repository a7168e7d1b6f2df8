@tool
extends RefCounted
## Casts a fan of rays with one disabled ray node, re-aimed for each: the fastest way in GDScript.


## Angles in radians of [param count] rays, each in the middle of its share of the cone.
static func angles(count: int, cone_degrees: float) -> PackedFloat64Array:
	var result := PackedFloat64Array()
	for index in count:
		result.append(deg_to_rad(cone_degrees * ((index + 0.5) / count - 0.5)))
	return result


## Makes [param ray], a RayCast2D or RayCast3D, hit what [param sensor] is set to see.
static func configure(ray: Node, sensor: Node) -> void:
	ray.collision_mask = sensor.collision_mask
	ray.collide_with_areas = sensor.collide_with_areas
	ray.collide_with_bodies = sensor.collide_with_bodies
	if ray.get_parent() == null:
		ray.enabled = false
		sensor.add_child(ray, false, Node.INTERNAL_MODE_BACK)


static func warnings_for(sensor: Node) -> PackedStringArray:
	if sensor.collision_mask == 0:
		return ["The rays see nothing: Collision Mask has no layer."]
	if not (sensor.collide_with_areas or sensor.collide_with_bodies):
		return ["The rays see nothing: turn on Collide With Bodies or Collide With Areas."]
	return []
