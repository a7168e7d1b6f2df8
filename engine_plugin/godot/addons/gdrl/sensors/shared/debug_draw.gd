@tool
extends Node
## Draws its parent sensor's get_debug_lines(). It is added only where someone can see it.

const NAME := "GdrlSketch"
## Layer 20, which camera sensors do not see.
const LAYER := 1 << 19

var _lines := []
var _color: Color
var _canvas: Node


static func attach_if_wanted(sensor: Node) -> void:
	if not sensor.is_inside_tree() or sensor.has_node(NAME) or not _is_wanted(sensor, true):
		return
	var drawer := new()
	drawer.name = NAME
	sensor.add_child(drawer, false, Node.INTERNAL_MODE_BACK)


static func _is_wanted(sensor: Node, in_editor: bool) -> bool:
	if Engine.is_editor_hint():
		return in_editor
	var asked: bool = sensor.show_in_game or sensor.get_tree().debug_collisions_hint
	return asked and DisplayServer.get_name() != "headless"


func _process(_delta: float) -> void:
	var sensor := get_parent()
	var lines: Array = sensor.get_debug_lines() if _is_wanted(sensor, sensor.debug_draw) else []
	if lines == _lines and sensor.debug_color == _color:
		return
	_lines = lines
	_color = sensor.debug_color
	if _canvas == null:
		_canvas = _canvas_2d() if sensor is Node2D else _canvas_3d()
		sensor.add_child(_canvas, false, Node.INTERNAL_MODE_BACK)
	if _canvas is Node2D:
		_canvas.queue_redraw()
	else:
		_fill(_canvas.mesh, _canvas.material_override)


func _canvas_2d() -> Node2D:
	var canvas := Node2D.new()
	canvas.visibility_layer = LAYER
	canvas.draw.connect(_draw_2d)
	return canvas


func _draw_2d() -> void:
	if _lines:
		_canvas.draw_multiline(PackedVector2Array(_lines), _color)


func _canvas_3d() -> MeshInstance3D:
	var canvas := MeshInstance3D.new()
	canvas.layers = LAYER
	canvas.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	canvas.mesh = ImmediateMesh.new()
	canvas.material_override = StandardMaterial3D.new()
	canvas.material_override.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	canvas.material_override.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	return canvas


func _fill(mesh: ImmediateMesh, material: StandardMaterial3D) -> void:
	material.albedo_color = _color
	mesh.clear_surfaces()
	if _lines:
		mesh.surface_begin(Mesh.PRIMITIVE_LINES)
		for point: Vector3 in _lines:
			mesh.surface_add_vertex(point)
		mesh.surface_end()
