extends RefCounted
## Measures the way from the player to walls, floors and tile maps, with rays.

const RAYS_2D := 16
const RAYS_3D := 8
## In 3D, the ground is probed this far from the player in each ray's direction, as shares of its
## length.
const GROUND_AT: Array[float] = [0.12, 0.3]

var _length: float
var _query_2d := PhysicsRayQueryParameters2D.new()
var _query_3d := PhysicsRayQueryParameters3D.new()


static func size_in(dimensions: int) -> int:
	return RAYS_2D if dimensions == 2 else 1 + RAYS_3D * (1 + GROUND_AT.size())


func _init(length: float) -> void:
	_length = length


## Appends a closeness from 0 to 1 for each ray. [param frame] turns them.
func measure(player: Node, frame: Basis, values: PackedFloat32Array) -> void:
	var query: RefCounted = _query_3d if player is Node3D else _query_2d
	if player is PhysicsBody2D or player is PhysicsBody3D:
		query.exclude = [player.get_rid()] as Array[RID]
		query.collision_mask = player.collision_mask
	if player is Node3D:
		_measure_3d(player, frame, values)
		return
	var space: PhysicsDirectSpaceState2D = player.get_world_2d().direct_space_state
	var heading := Vector2(frame.x.x, frame.x.y) * _length
	var from: Vector2 = player.global_position + _middle_of(player, Vector2.ZERO)
	_query_2d.from = from
	for index in RAYS_2D:
		_query_2d.to = from + heading.rotated(TAU * index / RAYS_2D)
		var hit := space.intersect_ray(_query_2d)
		values.append(1.0 - sqrt(from.distance_to(hit.position) / _length) if hit else 0.0)


func _measure_3d(player: Node3D, frame: Basis, values: PackedFloat32Array) -> void:
	var space := player.get_world_3d().direct_space_state
	var from: Vector3 = player.global_position + _middle_of(player, Vector3.ZERO)
	var up := Vector3.UP * _length
	values.append(_cast(space, from, -up))
	for index in RAYS_3D:
		var way := frame.z.rotated(Vector3.UP, TAU * index / RAYS_3D) * _length
		values.append(_cast(space, from, way))
		for share in GROUND_AT:
			values.append(_cast(space, from + way * share + up / 4.0, -up))


func _cast(space: PhysicsDirectSpaceState3D, from: Vector3, way: Vector3) -> float:
	_query_3d.from = from
	_query_3d.to = from + way
	var hit := space.intersect_ray(_query_3d)
	return 1.0 - sqrt(from.distance_to(hit.position) / _length) if hit else 0.0


## A player's own position is often at its feet, where a ray would begin inside the floor.
func _middle_of(player: Node, none: Variant) -> Variant:
	for child in player.get_children():
		if child is CollisionShape2D or child is CollisionShape3D:
			return child.global_position - player.global_position
	return none
