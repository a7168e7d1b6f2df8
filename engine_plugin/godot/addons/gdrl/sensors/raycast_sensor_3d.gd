@tool
class_name RayCastSensor3D
extends Node3D
## A grid of rays around the node's +Z axis. Each reads 0 for no hit, rising to 1 at the sensor.
##
## Readings go column by column from -X to +X, and in each column from the bottom up.

const _RayFan := preload("ray_fan.gd")

## The physics layers that the rays see.
@export_flags_3d_physics var collision_mask := 1:
	set(value):
		collision_mask = value
		_changed()
## The layers that count as 1 for [member class_sensor].
@export_flags_3d_physics var boolean_class_mask := 1
## The number of columns.
@export_range(1, 64, 1, "or_greater") var n_rays_width := 6:
	set(value):
		n_rays_width = value
		_changed()
## The number of rays in each column.
@export_range(1, 64, 1, "or_greater") var n_rays_height := 6:
	set(value):
		n_rays_height = value
		_changed()
## How far the rays reach.
@export_range(0.1, 100, 0.1, "or_greater", "suffix:m") var ray_length := 10.0:
	set(value):
		ray_length = value
		_changed()
## The horizontal angle that the rays cover.
@export_range(0, 360, 1, "degrees") var cone_width := 60.0:
	set(value):
		cone_width = value
		_changed()
## The vertical angle that the rays cover.
@export_range(0, 180, 1, "degrees") var cone_height := 60.0:
	set(value):
		cone_height = value
		_changed()
## Whether the rays see [Area3D]s.
@export var collide_with_areas := false:
	set(value):
		collide_with_areas = value
		_changed()
## Whether the rays see physics bodies.
@export var collide_with_bodies := true:
	set(value):
		collide_with_bodies = value
		_changed()
## Follows each reading with 1 if the ray hit a layer in [member boolean_class_mask], else 0.
@export var class_sensor := false

var _ray: RayCast3D
var _targets := PackedVector3Array()


func _get_configuration_warnings() -> PackedStringArray:
	return _RayFan.warnings_for(self)


## One value for each ray, or two with [member class_sensor].
func get_observation() -> Array:
	return calculate_raycasts()


## What [method get_observation] returns, unless a subclass overrides that.
func calculate_raycasts() -> Array:
	if _targets.is_empty():
		_aim()
	var readings := []
	var origin := global_position
	for target in _targets:
		_ray.target_position = target
		_ray.force_raycast_update()
		if _ray.is_colliding():
			readings.append(
				maxf(0.0, 1.0 - origin.distance_to(_ray.get_collision_point()) / ray_length)
			)
		else:
			readings.append(0.0)
		if class_sensor:
			readings.append(_class_of(_ray.get_collider()))
	return readings


func _class_of(collider: Object) -> float:
	var layers: Variant = collider.get("collision_layer") if collider != null else null
	return 1.0 if layers is int and layers & collision_mask & boolean_class_mask else 0.0


func _aim() -> void:
	if _ray == null:
		_ray = RayCast3D.new()
		_ray.visible = false
	_RayFan.configure(_ray, self)
	_targets.clear()
	for yaw in _RayFan.angles(n_rays_width, cone_width):
		for pitch in _RayFan.angles(n_rays_height, cone_height):
			var direction := Vector3(sin(yaw) * cos(pitch), sin(pitch), cos(yaw) * cos(pitch))
			_targets.append(direction * ray_length)


func _changed() -> void:
	update_configuration_warnings()
	_targets.clear()
