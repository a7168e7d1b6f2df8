extends RefCounted
## Shows things that stand on a grid, with one value for each cell and each thing that it may hold.

const _PropertyPath := preload("../common/property_path.gd")
const _Things := preload("things.gd")

var _first: Vector2
var _spacing: Vector2
var _cells: Vector2i
var _pieces: Array
var _depth := 0


func _init(entry: Dictionary) -> void:
	_first = Vector2(entry.first_cell[0], entry.first_cell[1])
	_spacing = Vector2(entry.spacing[0], entry.spacing[1])
	_cells = Vector2i(entry.cells[0], entry.cells[1])
	_pieces = entry.pieces
	for piece: Dictionary in _pieces:
		_depth += int(piece.get("values", 1))


func read(things: _Things) -> PackedFloat32Array:
	var values := PackedFloat32Array()
	values.resize(_cells.x * _cells.y * _depth)
	var layer := 0
	for piece: Dictionary in _pieces:
		var count := int(piece.get("values", 1))
		for node: Node in things.of_kind(piece.kind):
			var at := _Things.position_of(node)
			var flat := Vector2(at.x, at.z if node is Node3D else at.y)
			var cell := Vector2i(((flat - _first) / _spacing).round())
			if Rect2i(Vector2i.ZERO, _cells).has_point(cell) and _Things.is_there(node):
				var own := _value_of(node, piece.get("variable", ""), count)
				values[(cell.y * _cells.x + cell.x) * _depth + layer + own] = 1.0
		layer += count
	return values


func _value_of(node: Node, variable: String, count: int) -> int:
	var value := _PropertyPath.as_number(node.get(variable)) if variable else NAN
	return 0 if is_nan(value) else clampi(int(value), 0, count - 1)
