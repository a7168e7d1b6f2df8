@tool
extends RefCounted
## Counts what overlaps each cell of a grid, by asking physics when an observation is due.
##
## It asks about the whole grid, then about each column and row, and last about only those cells
## whose column and row have something in common.

enum GridQueryPart { WHOLE, COLUMN, ROW, CELL }

const _Layers := preload("layers.gd")

var _sensor: Node
var _is_2d: bool
var _size: Vector2i
var _cell: Vector2
var _layers: PackedInt64Array
var _queries := []
var _max_hits := 32
## The physics space, which is valid for the length of one reading.
var _space: Object
var _transform: Variant


func _init(sensor: Node) -> void:
	_sensor = sensor
	_is_2d = sensor is Node2D


func invalidate() -> void:
	_sensor.update_configuration_warnings()
	_queries = []


func counts() -> PackedFloat64Array:
	_prepare()
	var result := PackedFloat64Array()
	result.resize(_size.x * _size.y * _layers.size())
	_space = (_sensor.get_world_2d() if _is_2d else _sensor.get_world_3d()).direct_space_state
	_transform = _sensor.global_transform
	var middle := Vector2(_size - Vector2i.ONE) / 2.0
	var everything := _overlapping(GridQueryPart.WHOLE, middle)
	if everything.is_empty():
		return result
	var rows_of := {}
	for collider: Object in everything:
		rows_of[collider] = []
	for row in _size.y:
		for collider: Object in _overlapping(GridQueryPart.ROW, Vector2(middle.x, row)):
			rows_of.get(collider, []).append(row)
	for column in _size.x:
		var rows := {}
		for collider: Object in _overlapping(GridQueryPart.COLUMN, Vector2(column, middle.y)):
			for row: int in rows_of.get(collider, []):
				rows[row] = true
		for row: int in rows:
			_count(column, row, result)
	return result


## Returns the cells' outlines. In a game, a cross marks each cell that holds something.
func lines() -> Array:
	_prepare()
	var ends := []
	for column in _size.x + 1:
		ends.append_array([Vector2(column, 0), Vector2(column, _size.y)])
	for row in _size.y + 1:
		ends.append_array([Vector2(0, row), Vector2(_size.x, row)])
	var values := PackedFloat64Array() if Engine.is_editor_hint() else counts()
	for index in values.size():
		if values[index] > 0:
			@warning_ignore("integer_division")
			var corner := Vector2(
				index / _layers.size() / _size.y, index / _layers.size() % _size.y
			)
			for offset: Vector2 in [Vector2.ZERO, Vector2.ONE, Vector2.RIGHT, Vector2.DOWN]:
				ends.append(corner + offset)
	return ends.map(func(end: Vector2) -> Variant: return _local(end - Vector2(0.5, 0.5)))


func _count(column: int, row: int, result: PackedFloat64Array) -> void:
	var first := (column * _size.y + row) * _layers.size()
	for collider: Object in _overlapping(GridQueryPart.CELL, Vector2(column, row)):
		# An area that is not monitorable has asked not to be detected.
		if collider.get("monitorable") != false:
			var own := _Layers.of(collider)
			for index in _layers.size():
				if own & _layers[index]:
					result[first + index] += 1


## Returns the colliders in a part of the grid as keys, so that one with several shapes counts once.
func _overlapping(part: int, at: Vector2) -> Dictionary:
	var query: RefCounted = _queries[part]
	query.transform = _transform.translated_local(_local(at))
	var hits: Array[Dictionary] = _space.intersect_shape(query, _max_hits)
	while hits.size() == _max_hits:
		_max_hits *= 2
		hits = _space.intersect_shape(query, _max_hits)
	var colliders := {}
	for hit in hits:
		if hit.collider != null:
			colliders[hit.collider] = true
	return colliders


## Converts cell indices to a local position. The sensor sits in the middle cell, or in the later of
## two.
func _local(at: Vector2) -> Variant:
	@warning_ignore("integer_division")
	var place := (at - Vector2(_size / 2)) * _cell
	if _is_2d:
		return place
	return Vector3(place.x, 0, place.y)


func _prepare() -> void:
	if _queries:
		return
	_size = Vector2i(_sensor.grid_size_x, _sensor.grid_size_y if _is_2d else _sensor.grid_size_z)
	_cell = Vector2(_sensor.cell_width, _sensor.cell_height if _is_2d else _sensor.cell_width)
	_layers = _Layers.split(_sensor.detection_mask)
	for cells: Vector2 in [Vector2(_size), Vector2(1, _size.y), Vector2(_size.x, 1), Vector2.ONE]:
		_queries.append(_query_for(cells * _cell))


func _query_for(extent: Vector2) -> RefCounted:
	var query: RefCounted
	if _is_2d:
		query = PhysicsShapeQueryParameters2D.new()
		query.shape = RectangleShape2D.new()
		query.shape.size = extent
	else:
		query = PhysicsShapeQueryParameters3D.new()
		query.shape = BoxShape3D.new()
		query.shape.size = Vector3(extent.x, _sensor.cell_height, extent.y)
	query.collision_mask = _sensor.detection_mask
	query.collide_with_areas = _sensor.collide_with_areas
	query.collide_with_bodies = _sensor.collide_with_bodies
	return query
