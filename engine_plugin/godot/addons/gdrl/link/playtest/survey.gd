extends RefCounted
## Measures a level: its walls, how far its world reaches, and the areas that a player can enter.
##
## Each box is a list of its first corner's three coordinates and its three sizes.

const _NodePaths := preload("../../common/node_paths.gd")
const _Things := preload("../../bot/things.gd")

const MOST_WALLS := 4000
const MOST_AREAS := 300

## Around the walls, and all else that stays where it is. It has no size if there is nothing.
var bounds := AABB()

var _player: Node
var _walls: Array[AABB] = []
var _areas := []
## Whether a floor or a background goes on for ever.
var _is_endless := false


## A name that an area has in every rollout.
static func name_of(area: Node) -> String:
	var path := _NodePaths.path_of(area)
	if not path.contains("@"):
		return path
	var at := _Things.position_of(area).round()
	return "%s at %s" % [_Things.kind_of(area), Vector3i(at) if area is Node3D else _flat(at)]


static func _flat(at: Vector3) -> Vector2i:
	return Vector2i(int(at.x), int(at.y))


func _init(root: Window, player: Node) -> void:
	_player = player
	_visit(root, true)


func result() -> Dictionary:
	var solid := AABB() if _walls.is_empty() else _walls[0]
	for wall in _walls:
		solid = solid.merge(wall)
	return {
		"bounds": _listed(bounds),
		"solid": _listed(solid),
		"walls": _walls.slice(0, MOST_WALLS).map(_listed),
		"areas": _areas.slice(0, MOST_AREAS),
		"is_endless": _is_endless,
	}


## [param stays] is false below a node that was spawned, and so may fly off.
func _visit(node: Node, stays: bool) -> void:
	if node is Parallax2D or node is ParallaxBackground:
		_is_endless = true
	if node == _player or node is CanvasLayer or node is Parallax2D or _is_moving_body(node):
		return
	if node is Area2D or node is Area3D:
		_add_area(node)
		return
	if node is TileMapLayer or node is TileMap:
		_add_tiles(node)
	elif node is GridMap:
		for cell: Vector3i in node.get_used_cells():
			var box := AABB(node.map_to_local(cell) - node.cell_size / 2.0, node.cell_size)
			_add_wall(node.global_transform * box)
	elif node is StaticBody2D or node is StaticBody3D:
		_shapes_of(node).map(_add_wall)
	elif node is CSGShape3D and node.is_root_shape() and node.use_collision:
		_add_wall(node.global_transform * node.get_aabb())
	elif stays:
		_add_picture(node)
	for child in node.get_children():
		_visit(child, stays and (child.owner != null or node is Window))


func _is_moving_body(node: Node) -> bool:
	if node is StaticBody2D or node is StaticBody3D:
		return false
	return node is PhysicsBody2D or node is PhysicsBody3D


func _add_picture(node: Node) -> void:
	if node is Sprite2D:
		_grow(_box_of(node, node.get_rect()))
	elif node is Control:
		_grow(_box_of(node, Rect2(Vector2.ZERO, node.size)))
	elif node is Polygon2D and node.polygon:
		_grow(_box_of(node, _rect_around(node.polygon)))
	elif node is GeometryInstance3D:
		_grow(node.global_transform * node.get_aabb())


func _add_area(area: Node) -> void:
	var boxes := _shapes_of(area)
	if boxes and _player != null and _can_meet(area, _player):
		var box: AABB = boxes.reduce(func(one: AABB, other: AABB) -> AABB: return one.merge(other))
		_areas.append([name_of(area), _listed(box)])


## Whether the area could notice that node or one of its parts, or be noticed.
func _can_meet(area: Node, node: Node) -> bool:
	if node is CollisionObject2D or node is CollisionObject3D:
		var notices: bool = node.has_signal(&"area_entered")
		if area.collision_mask & node.collision_layer:
			return true
		if notices and node.collision_mask & area.collision_layer:
			return true
	return node.get_children().any(func(child: Node) -> bool: return _can_meet(area, child))


func _shapes_of(body: Node) -> Array:
	var boxes := []
	for child in body.get_children():
		var shape: Resource = child.get("shape") if _Things.is_shape(child) else null
		if shape is WorldBoundaryShape2D or shape is WorldBoundaryShape3D:
			_is_endless = _is_endless or body is StaticBody2D or body is StaticBody3D
		elif shape is Shape2D:
			boxes.append(_box_of(child, shape.get_rect()))
		elif shape is Shape3D:
			boxes.append(child.global_transform * _extent_of(shape))
		elif child is CollisionPolygon2D and child.polygon:
			boxes.append(_box_of(child, _rect_around(child.polygon)))
	return boxes


func _extent_of(shape: Shape3D) -> AABB:
	var points := PackedVector3Array()
	if shape is ConcavePolygonShape3D:
		points = shape.get_faces()
	elif shape is ConvexPolygonShape3D:
		points = shape.points
	elif shape is HeightMapShape3D:
		var half := Vector3(shape.map_width, 0.0, shape.map_depth) / 2.0
		points = [Vector3.UP * shape.get_min_height() - half]
		points.append(Vector3.UP * shape.get_max_height() + half)
	elif shape is BoxShape3D:
		points = [shape.size / -2.0, shape.size / 2.0]
	elif "radius" in shape:
		var half: Vector3 = Vector3.ONE * shape.radius
		half.y = shape.height / 2.0 if "height" in shape else half.y
		points = [-half, half]
	var box := AABB(points[0], Vector3.ZERO) if points else AABB()
	for point in points:
		box = box.expand(point)
	return box


## Tiles that lie side by side become one wall.
func _add_tiles(map: Node2D) -> void:
	var tiles: TileSet = map.tile_set
	if tiles == null:
		return
	var size := Vector2(tiles.tile_size)
	var solid := {}
	for layer: int in [-1] if map is TileMapLayer else range(map.get_layers_count()):
		for cell: Vector2i in map.get_used_cells() if layer < 0 else map.get_used_cells(layer):
			var data: TileData = map.callv(
				"get_cell_tile_data", [cell] if layer < 0 else [layer, cell]
			)
			for physics in tiles.get_physics_layers_count() if data != null else 0:
				if data.get_collision_polygons_count(physics) > 0:
					solid[cell] = true
	for cell: Vector2i in solid:
		if not solid.has(cell + Vector2i.LEFT):
			var width := 1
			while solid.has(cell + Vector2i(width, 0)):
				width += 1
			var corner: Vector2 = map.map_to_local(cell) - size / 2.0
			_add_wall(_box_of(map, Rect2(corner, size * Vector2(width, 1.0))))
	var used: Rect2i = map.get_used_rect()
	for cell: Vector2i in [used.position, used.end - Vector2i.ONE] if used.has_area() else []:
		_grow(_box_of(map, Rect2(map.map_to_local(cell) - size / 2.0, size)))


func _add_wall(box: AABB) -> void:
	if box.is_finite():
		_walls.append(box)
		_grow(box)


func _grow(box: AABB) -> void:
	if box.is_finite() and box.has_surface():
		bounds = bounds.merge(box) if bounds.has_surface() else box


func _box_of(item: CanvasItem, rect: Rect2) -> AABB:
	var own := item.get_global_transform() * rect
	return AABB(Vector3(own.position.x, own.position.y, 0.0), Vector3(own.size.x, own.size.y, 0.0))


func _rect_around(points: PackedVector2Array) -> Rect2:
	var rect := Rect2(points[0], Vector2.ZERO)
	for point in points:
		rect = rect.expand(point)
	return rect


func _listed(box: AABB) -> Array:
	var values := [box.position.x, box.position.y, box.position.z]
	return (values + [box.size.x, box.size.y, box.size.z]).map(snappedf.bind(0.01))
