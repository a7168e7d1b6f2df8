class_name RaycastSensor2D
extends Node2D
## The members that subclasses use of the old ray sensor. It has no rays.

@export var n_rays := 16.0

var rays := []


func calculate_raycasts() -> Array:
	return []


func _get_raycast_distance(_ray: RayCast2D) -> float:
	return 0.0
