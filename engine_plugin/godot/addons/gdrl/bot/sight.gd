extends RefCounted
## Makes a described game's observations from its scene tree. Their layout never changes.

const _Board := preload("board.gd")
const _PropertyPath := preload("../common/property_path.gd")
const _Things := preload("things.gd")
const _Walls := preload("walls.gd")

## A thing at this share of the range counts as half close.
const NEAR := 0.12

var _sees: Dictionary
var _is_3d: bool
var _range: float
var _variables: Array[_PropertyPath] = []
var _walls: _Walls
var _board: _Board
## By node: where it was at the last observation, and where it is at this one.
var _before := {}
var _now := {}
var _origin := Vector3.ZERO
var _motion := Vector3.ZERO
## Turns a direction in the world into one as the player has it.
var _to_view := Basis.IDENTITY
var _is_first_person := false


## The kinds of things that it needs a list of.
static func kinds_in(sees: Dictionary) -> Array:
	var entries: Array = sees.get("things", []) + sees.get("board", {}).get("pieces", [])
	return entries.map(func(entry: Dictionary) -> String: return entry.kind)


func _init(sees: Dictionary) -> void:
	_sees = sees
	_is_3d = sees.dimensions == 3
	_range = sees.range
	for entry: Dictionary in sees.get("variables", []):
		_variables.append(_PropertyPath.new(entry.path))
	_walls = _Walls.new(_range / 2.0) if sees.get("walls") else null
	_board = _Board.new(sees.board) if sees.get("board") else null


## [param player] is null while there is none. The last place of it then stands in.
func read(player: Node, has_player: bool, things: _Things) -> Dictionary:
	_before = _now
	_now = {}
	var seen := {}
	var frame := _follow(player) if player != null else Basis.IDENTITY
	if has_player:
		seen["player"] = _read_player(player)
	if _variables:
		seen["variables"] = _read_variables()
	if _walls != null:
		var rays := PackedFloat32Array()
		if player != null:
			_walls.measure(player, frame, rays)
		rays.resize(_Walls.size_in(_sees.dimensions))
		seen["walls"] = rays
	for entry: Dictionary in _sees.get("things", []):
		seen[entry.kind] = _read_nearest(entry, things.of_kind(entry.kind), player)
	if _board != null:
		seen["board"] = _board.read(things)
	return seen


## Returns the frame in which the controls move it: its own, the camera's or the world's.
func _follow(player: Node) -> Basis:
	_origin = _Things.position_of(player)
	_motion = _motion_of(player, _origin)
	var frame := Basis.IDENTITY
	var camera: Camera3D = player.get_viewport().get_camera_3d() if _is_3d else null
	_is_first_person = camera != null and _sees.get("turns") and player.is_ancestor_of(camera)
	if _sees.get("turns") and player is Node2D:
		frame = Basis(Vector3.BACK, player.global_rotation)
	elif player is Node3D and (_sees.get("turns") or camera != null):
		frame = Basis(Vector3.UP, (player if _sees.get("turns") else camera).global_rotation.y)
	_to_view = (camera.global_basis if _is_first_person else frame).transposed()
	return frame


func _read_player(player: Node) -> PackedFloat32Array:
	var values := PackedFloat32Array()
	_append(values, _origin / _range)
	_append(values, _to_view * _motion)
	var angle := 0.0
	if player != null and _sees.get("turns"):
		angle = player.global_rotation.y if _is_3d else player.get("rotation")
	var is_on_floor: bool = player != null and player.has_method("is_on_floor")
	is_on_floor = is_on_floor and player.is_on_floor()
	values.append_array([sin(angle), cos(angle), float(is_on_floor), float(player != null)])
	if _is_3d:
		values.append((_to_view * Vector3.UP).z)
	return values


func _read_variables() -> PackedFloat32Array:
	var values := PackedFloat32Array()
	for index in _variables.size():
		var value: Variant = _variables[index].read()
		var texts: Array = _sees.variables[index].get("values", [])
		for text: String in texts:
			values.append(float(str(value) == text))
		if texts.is_empty():
			values.append(_finite(value))
	return values


func _read_nearest(entry: Dictionary, nodes: Array, player: Node) -> PackedFloat32Array:
	var order := PackedVector2Array()
	for index in nodes.size():
		order.append(Vector2(_Things.position_of(nodes[index]).distance_to(_origin), index))
	order.sort()
	var variables: Array = entry.get("variables", [])
	var size: int = entry.count * (1 + 3 * _sees.dimensions + variables.size())
	var values := PackedFloat32Array()
	for place in order:
		var node: Node = nodes[int(place.y)]
		if values.size() == size or not is_finite(place.x):
			break
		if node == player or not _Things.is_there(node):
			continue
		var at := _Things.position_of(node)
		var offset := _to_view * (at - _origin) / _range
		values.append(1.0)
		# To aim, a direction matters as much from afar.
		_append(values, offset.normalized() if _is_first_person else offset.limit_length())
		_append(values, offset.normalized() * NEAR / (NEAR + offset.length()))
		_append(values, _to_view * _motion_of(node, at))
		for variable: String in variables:
			values.append(_finite(node.get(variable)))
	values.resize(size)
	return values


## Its way since the last observation. A leap counts for no more than a quick move.
func _motion_of(node: Node, at: Vector3) -> Vector3:
	_now[node] = at
	var motion: Vector3 = at - _before.get(node, at)
	return (motion / (_range * NEAR)).limit_length(2.0)


func _append(values: PackedFloat32Array, vector: Vector3) -> void:
	vector = vector if vector.is_finite() else Vector3.ZERO
	values.append(vector.x)
	values.append(vector.y)
	if _is_3d:
		values.append(vector.z)


func _finite(value: Variant) -> float:
	var number := _PropertyPath.as_number(value)
	return number if is_finite(number) else 0.0
