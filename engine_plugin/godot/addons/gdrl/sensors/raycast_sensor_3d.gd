@tool
@icon("../icons/raycast_sensor_3d.svg")
class_name RayCastSensor3D
extends ISensor3D
## Casts a grid of rays around the node's +Z axis. Each reads 0 for no hit, rising to 1 at the
## sensor.
##
## Readings go column by column from -X to +X, and in each column from the bottom up.

const _Layers := preload("shared/layers.gd")
const _RayFan := preload("shared/ray_fan.gd")

## The physics layers that the rays see.
@export_flags_3d_physics var collision_mask := 1:
	set(value):
		collision_mask = value
		_fan.invalidate()
## Whether the rays see [Area3D]s.
@export var collide_with_areas := false:
	set(value):
		collide_with_areas = value
		_fan.invalidate()
## Whether the rays pass through the body or area that this node is under. In a project that was
## migrated from Godot RL Agents they never do, as its policies expect.
@export var exclude_own_body := true:
	set(value):
		exclude_own_body = value
		_fan.invalidate()
## Whether the rays see physics bodies.
@export var collide_with_bodies := true:
	set(value):
		collide_with_bodies = value
		_fan.invalidate()
## The number of columns.
@export_range(1, 64, 1, "or_greater") var n_rays_width := 6:
	set(value):
		n_rays_width = value
		_fan.invalidate()
## The number of rays in each column.
@export_range(1, 64, 1, "or_greater") var n_rays_height := 6:
	set(value):
		n_rays_height = value
		_fan.invalidate()
## How far the rays reach.
@export_range(0.1, 100, 0.1, "or_greater", "suffix:m") var ray_length := 10.0:
	set(value):
		ray_length = value
		_fan.invalidate()
## The horizontal angle that the rays cover.
@export_range(0, 360, 1, "degrees") var cone_width := 60.0:
	set(value):
		cone_width = value
		_fan.invalidate()
## The vertical angle that the rays cover.
@export_range(0, 180, 1, "degrees") var cone_height := 60.0:
	set(value):
		cone_height = value
		_fan.invalidate()
## Follows each reading with 1 if the ray hit a layer in [member boolean_class_mask], else 0.
@export var class_sensor := false:
	set(value):
		class_sensor = value
		_fan.invalidate()
## The layers that count as 1 for [member class_sensor].
@export_flags_3d_physics var boolean_class_mask := 1
## Adds a value to each reading for each of these layers: 1 if what the ray hit is in it.
@export_flags_3d_physics var class_layers := 0:
	set(value):
		class_layers = value
		_fan.invalidate()

## A disabled [RayCast3D] for each ray, made on first use. The sensor then casts these, more slowly.
var rays: Array:
	get:
		return _aimed_fan().nodes()
	set(value):
		_aimed_fan().own_nodes = value

var _fan := _RayFan.new(self)


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_fan.has_moved = true
	elif what == NOTIFICATION_READY:
		_Layers.free_leftovers(self, "node_*", "RayCast3D")


func _ready() -> void:
	_spawn_nodes()


func _get_configuration_warnings() -> PackedStringArray:
	return _Layers.warnings_for(self, collision_mask)


## Returns each ray's reading, followed by any classes of what it hit.
func get_observation() -> Array:
	return calculate_raycasts()


## What [method get_observation] returns, unless a subclass overrides that.
func calculate_raycasts() -> Array:
	if _aimed_fan().own_nodes != null:
		return _fan.read_own_nodes()
	var readings := []
	var ray: RayCast3D = _fan.ray
	var origin := global_position
	var reach := ray_length
	var has_classes := _fan.has_classes
	var is_scaled := _fan.is_scaled()
	for target: Vector3 in _fan.targets:
		ray.set_target_position(target)
		ray.force_raycast_update()
		if not ray.is_colliding():
			readings.append(0.0)
		elif is_scaled:
			readings.append(_fan.reading_of(ray))
		else:
			readings.append(maxf(0.0, 1.0 - origin.distance_to(ray.get_collision_point()) / reach))
		if has_classes:
			_fan.add_classes(ray.get_collider(), readings)
	return readings


func get_debug_lines() -> Array:
	return _aimed_fan().lines()


## The end of a ray, from its angles in degrees.
func to_spherical_coords(length: float, yaw: float, pitch: float) -> Vector3:
	return Basis.from_euler(Vector3(-pitch, yaw, 0.0) * deg_to_rad(1.0)).z * length


## The reading of one of [member rays], after its [code]force_raycast_update()[/code].
func _get_raycast_distance(ray: RayCast3D) -> float:
	return _fan.reading_of(ray)


## Subclasses written for Godot RL Agents fill or adjust [member rays] here.
func _spawn_nodes() -> void:
	pass


func _aimed_fan() -> _RayFan:
	if _fan.targets.is_empty():
		var targets := []
		for yaw in _RayFan.angles(n_rays_width, cone_width):
			for pitch in _RayFan.angles(n_rays_height, cone_height):
				targets.append(to_spherical_coords(ray_length, yaw, pitch))
		_fan.aim(targets)
	if _fan.has_moved:
		_fan.find_own_body()
	return _fan
