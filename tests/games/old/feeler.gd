extends RaycastSensor2D
## Casts the rays itself, as subclasses of the old sensor do.


func calculate_raycasts() -> Array:
	var readings := []
	for ray in rays:
		ray.force_raycast_update()
		readings.append(_get_raycast_distance(ray) - 1.0)
	return readings
