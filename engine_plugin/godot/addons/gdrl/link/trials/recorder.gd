extends RefCounted
## Writes down what changes in a game's nodes, for `gdrl discover` to reason about.

const _Buttons := preload("../../bot/buttons.gd")
const _Things := preload("../../bot/things.gd")

const MOST_NODES := 1500
## Of a kind that has more instances, the parts of the later ones are not followed.
const MOST_WITH_PARTS := 2
const LONGEST_TEXT := 60
## Each node's first fields. Its variables follow.
const FIELDS: Array[String] = ["@at", "@angles", "@there", "@running", "visible", "@shapes"]

## Whether a button has appeared since the first sample.
var has_new_button := false

var _tree: SceneTree
## For each node that has been followed: what it is.
var _nodes := []
## Each is a sample's number, a node's, a field's, and the new value. Field -1 says that it is gone.
var _changes := []
var _samples := 0
## By node: its number, the names of its variables, its last values, whether it takes clicks, and
## its shapes if it has several.
var _followed := {}
var _arrivals: Array[Node] = []
var _names := {}
var _uses := {}
var _instances := {}
var _without_parts := {}
var _variables := {}
var _has_walls := false


func _init(tree: SceneTree) -> void:
	_tree = tree
	for child in tree.root.get_children():
		_arrivals.append(child)
		_arrivals.append_array(child.find_children("*", "", true, false))
	tree.node_added.connect(_on_node_added)


func result() -> Dictionary:
	return {"nodes": _nodes, "changes": _changes, "has_walls": _has_walls}


func sample() -> void:
	for node: Variant in _arrivals:
		if is_instance_valid(node) and node.is_inside_tree() and not _followed.has(node):
			_consider(node)
	_arrivals = []
	for node: Variant in _followed.keys():
		var entry: Array = _followed[node]
		if not is_instance_valid(node) or not node.is_inside_tree():
			_changes.append([_samples, entry[0], -1, null])
			_followed.erase(node)
			continue
		var values := (
			_values_of(node, entry[3])
			+ [entry[4].map(_is_on).hash()]
			+ Array(entry[1]).map(node.get)
		)
		if values != entry[2]:
			_note(entry, values)
	_samples += 1


func _note(entry: Array, values: Array) -> void:
	var old: Array = entry[2]
	for field in values.size():
		var value: Variant = values[field]
		if old.is_empty() or typeof(value) != typeof(old[field]) or value != old[field]:
			_changes.append([_samples, entry[0], field, _plain(value)])
	if entry[3] and _samples > 0 and values[2] and not (old and old[2]) and not _tree.paused:
		has_new_button = true
	entry[2] = values


func _values_of(node: Node, takes_clicks: bool) -> Array:
	var is_running := node.is_processing() or node.is_physics_processing()
	is_running = is_running and node.process_mode != Node.PROCESS_MODE_DISABLED
	if not _Things.has_position(node):
		return [null, null, null, is_running, node.get("visible")]
	var angles: Vector3 = (
		Vector3(0.0, node.get("rotation"), 0.0) if node is CanvasItem else (node.global_rotation)
	)
	var is_there := _Buttons.is_offered(node) if takes_clicks else _Things.is_there(node)
	return [_Things.position_of(node), angles, is_there, is_running, node.visible]


func _plain(value: Variant) -> Variant:
	match typeof(value):
		TYPE_BOOL, TYPE_INT:
			return value
		TYPE_FLOAT:
			return snappedf(value, 1e-4) if is_finite(value) else null
		TYPE_STRING, TYPE_STRING_NAME:
			return str(value).left(LONGEST_TEXT)
		TYPE_VECTOR3:
			return (
				[_plain(value.x), _plain(value.y), _plain(value.z)] if value.is_finite() else null
			)
	return null


func _consider(node: Node) -> void:
	var kind := _Things.kind_of(node)
	_has_walls = _has_walls or _is_wall(node)
	var takes_clicks := _Buttons.takes_clicks(node)
	var shows := node is Label or node is RichTextLabel or node is Label3D or node is Range
	var is_camera := node is Camera2D or node is Camera3D
	if not (kind or takes_clicks or shows or is_camera or node is CanvasLayer):
		return
	if kind.contains("addons/gdrl/") or _followed.size() >= MOST_NODES:
		return
	if _without_parts.has(node.owner) and not takes_clicks:
		_without_parts[node] = true
		return
	_instances[kind] = _instances.get(kind, 0) + 1
	if kind and _instances[kind] > MOST_WITH_PARTS:
		_without_parts[node] = true
	var variables := _variables_of(node)
	if shows:
		variables = variables + PackedStringArray(["value" if node is Range else "text"])
	var shapes := node.get_children().filter(_Things.is_shape)
	_followed[node] = [
		_nodes.size(), variables, [], takes_clicks, shapes if shapes.size() > 1 else []
	]
	var is_body := node is CollisionObject2D or node is CollisionObject3D
	var is_piece := not (takes_clicks or shows) and _is_small_control(node)
	var facts := {
		"path": _unique_path(node),
		"kind": kind,
		"type": node.get_class(),
		"fields": FIELDS + Array(variables),
		"dimensions": 3 if node is Node3D else (2 if node is Node2D or is_piece else 0),
		"is_body": is_body,
		"is_wall": _is_wall(node),
		"is_touchable": _Things.can_be_touched(node),
		"is_scripted": node.get_script() != null,
		"is_owned": node.owner != null,
		"caption": _Buttons.caption_of(node) if takes_clicks else "",
	}
	_nodes.append(facts)


## Some games make their world of panels and coloured rectangles.
func _is_small_control(node: Node) -> bool:
	if (
		node is not Control
		or node.get_parent() is Container
		or node.get_canvas_layer_node() != null
	):
		return false
	var shares: Vector2 = node.size / node.get_viewport_rect().size
	return shares.x * shares.y > 0.0 and shares.x * shares.y < 0.03


func _is_on(shape: Variant) -> bool:
	return is_instance_valid(shape) and not shape.disabled


func _is_wall(node: Node) -> bool:
	return ["StaticBody2D", "StaticBody3D", "TileMap", "TileMapLayer", "GridMap", "CSGShape3D"].any(
		node.is_class
	)


## Godot's own names, such as @Node@12, count all nodes that there have ever been. And a name is
## used again once its node has gone.
func _unique_path(node: Node) -> String:
	if node == _tree.root:
		return "/root"
	if not _names.has(node):
		var name := str(node.name)
		if name.begins_with("@"):
			name = (
				"@"
				+ (node.scene_file_path.get_file() if node.scene_file_path else node.get_class())
			)
		var path := _unique_path(node.get_parent()).path_join(name)
		_uses[path] = _uses.get(path, 0) + 1
		_names[node] = path if _uses[path] == 1 else "%s@%d" % [path, _uses[path]]
	return _names[node]


func _variables_of(node: Node) -> PackedStringArray:
	var script: Script = node.get_script()
	if script != null and not _variables.has(script):
		_variables[script] = PackedStringArray()
		for property in script.get_script_property_list():
			if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE and property.type <= TYPE_STRING:
				if typeof(node.get(property.name)) <= TYPE_STRING:
					_variables[script].append(property.name)
	return _variables.get(script, PackedStringArray())


func _on_node_added(node: Node) -> void:
	_arrivals.append(node)
