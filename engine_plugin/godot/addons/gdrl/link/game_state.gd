extends RefCounted
## Writes down the state that an episode begins in, for `gdrl check` to compare with another.

const _Sandbox := preload("../sandbox/sandbox.gd")
const _Settings := preload("../runtime/settings.gd")

const FILE_VARIABLE := "GDRL_STATE_FILE"
const MOST_NODES := 20_000
## How many objects deep a value is followed.
const DEPTH := 3
const MOST_ITEMS := 200
## Those of a node that are not its script's.
const OF_NODES: Array[StringName] = [
	&"position",
	&"rotation",
	&"scale",
	&"velocity",
	&"linear_velocity",
	&"visible",
	&"shape",
	&"text"
]

## By node path and property, as in /root/Main:score.
var _values := {}
var _sandbox: _Sandbox
## By node. Godot's own names, such as @Node@12, count all nodes that there have ever been.
var _paths := {}


static func save() -> void:
	var sandbox := _Sandbox.current
	var values: Dictionary = new(sandbox)._values
	var state := {"values": values, "kept": _Settings.kept_autoloads, "is_fresh": sandbox.is_fresh}
	var file := FileAccess.open(OS.get_environment(FILE_VARIABLE), FileAccess.WRITE)
	file.store_string(JSON.stringify(state, "", false))


func _init(sandbox: _Sandbox) -> void:
	_sandbox = sandbox
	_name_children(Engine.get_main_loop().root, "/root")
	for node: Node in _paths:
		_values[_paths[node]] = node.get_class()
		for name in OF_NODES:
			if name in node:
				_note("%s:%s" % [_paths[node], name], node.get(name), DEPTH)
		_note_variables(_paths[node], node, DEPTH)
	for path in sandbox.scripts.files:
		if path.ends_with(".gd") and ResourceLoader.has_cached(path):
			_note_variables(path, load(path), DEPTH)


func _name_children(parent: Node, path: String) -> void:
	for child in parent.get_children():
		if _paths.size() < MOST_NODES:
			var name := str(child.name)
			if name.begins_with("@"):
				name = "%s#%d" % [child.get_class(), child.get_index()]
			_paths[child] = path.path_join(name)
			_name_children(child, _paths[child])


func _note_variables(path: String, object: Object, depth: int) -> void:
	var is_own := true
	var has_no_script := object is Resource and object is not Script and object.get_script() == null
	var usage := PROPERTY_USAGE_STORAGE if has_no_script else PROPERTY_USAGE_SCRIPT_VARIABLE
	for property in object.get_property_list():
		if property.usage & PROPERTY_USAGE_CATEGORY and property.hint_string.ends_with(".gd"):
			is_own = not property.hint_string.contains("addons/gdrl/")
		elif is_own and property.usage & usage and not property.name.begins_with("_gdrl"):
			_note("%s:%s" % [path, property.name], object.get(property.name), depth)


func _note(path: String, value: Variant, depth: int) -> void:
	if typeof(value) == TYPE_OBJECT:
		_note_object(path, value, depth)
	elif value is Array or value is Dictionary:
		_values[path] = "%d items" % value.size()
		var items: Array = value.values() if value is Dictionary else value
		for index in mini(items.size(), MOST_ITEMS) if depth > 0 else 0:
			_note("%s[%d]" % [path, index], items[index], depth - 1)
	elif typeof(value) >= TYPE_PACKED_BYTE_ARRAY and value.size() > MOST_ITEMS:
		_values[path] = "%d items with the hash %d" % [value.size(), hash(value)]
	elif typeof(value) not in [TYPE_RID, TYPE_CALLABLE, TYPE_SIGNAL]:
		_values[path] = var_to_str(value)


func _note_object(path: String, object: Variant, depth: int) -> void:
	if not is_instance_valid(object):
		_values[path] = "null"
	elif object is Node:
		_values[path] = _paths.get(object, "a node outside of the tree")
	elif object is RandomNumberGenerator:
		_values[path] = "a generator in the state %d" % object.state
	else:
		_values[path] = object.get_class()
		var is_scripted := _sandbox.scripts.is_the_games(object.get_script())
		if depth > 0 and (is_scripted or object is Shape2D or object is Shape3D):
			_note_variables(path, object, depth - 1)
