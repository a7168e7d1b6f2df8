@tool
class_name RaycastSensor2D
extends Node2D
## A fan of rays around the node's +X axis. Each reads 0 for no hit, rising to 1 at the sensor.

const _RayFan := preload("ray_fan.gd")

## The physics layers that the rays see.
@export_flags_2d_physics var collision_mask := 1:
	set(value):
		collision_mask = value
		_changed()
## Whether the rays see [Area2D]s.
@export var collide_with_areas := false:
	set(value):
		collide_with_areas = value
		_changed()
## Whether the rays see physics bodies.
@export var collide_with_bodies := true:
	set(value):
		collide_with_bodies = value
		_changed()
## The number of rays, ordered clockwise on screen.
@export_range(1, 128, 1, "or_greater") var n_rays := 16:
	set(value):
		n_rays = value
		_changed()
## How far the rays reach.
@export_range(1, 3000, 1, "or_greater", "suffix:px") var ray_length := 200.0:
	set(value):
		ray_length = value
		_changed()
## The angle that the fan covers.
@export_range(0, 360, 1, "degrees") var cone_width := 360.0:
	set(value):
		cone_width = value
		_changed()
## Draws the rays in the editor.
@export var debug_draw := true:
	set(value):
		debug_draw = value
		_changed()

var _ray: RayCast2D
var _targets := PackedVector2Array()


func _draw() -> void:
	if debug_draw and Engine.is_editor_hint():
		_aim()
		for target in _targets:
			draw_line(Vector2.ZERO, target, Color(0.3, 0.8, 1.0, 0.6))


func _get_configuration_warnings() -> PackedStringArray:
	return _RayFan.warnings_for(self)


## One value for each ray.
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
	return readings


func _aim() -> void:
	if _ray == null:
		_ray = RayCast2D.new()
		_ray.visible = false
	_RayFan.configure(_ray, self)
	_targets.clear()
	for angle in _RayFan.angles(n_rays, cone_width):
		_targets.append(Vector2(ray_length * cos(angle), ray_length * sin(angle)))


func _changed() -> void:
	update_configuration_warnings()
	_targets.clear()
	queue_redraw()
