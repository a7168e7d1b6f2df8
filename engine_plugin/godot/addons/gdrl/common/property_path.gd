extends RefCounted
## Reads a property that is named as in /root/Main:score, while its node comes and goes.

static var _number := RegEx.create_from_string(r"-?\d[\d,]*(\.\d+)?")

## Null while there is none.
var node: Node

var _node_path: NodePath
var _property: NodePath
## Empty unless the property has no parts. It is much quicker to read by name.
var _name: StringName
var _last_value: Variant


## A text gives its first number, and a bool 0 or 1. Anything else gives NAN.
static func as_number(value: Variant) -> float:
	if value is String:
		var found := _number.search(value)
		return found.get_string().replace(",", "").to_float() if found != null else NAN
	return float(value) if value is int or value is float or value is bool else NAN


func _init(path: String) -> void:
	_node_path = NodePath(path.get_slice(":", 0))
	_property = NodePath(path.substr(path.find(":") + 1))
	_name = "" if _property.get_subname_count() > 0 else str(_property)


func read() -> Variant:
	if not is_instance_valid(node) or not node.is_inside_tree():
		node = Engine.get_main_loop().root.get_node_or_null(_node_path)
	if node == null:
		return null
	return node.get(_name) if _name else node.get_indexed(_property)


func number() -> float:
	return as_number(read())


## Whether it has another value or another node than when this was last asked. Most ticks change
## nothing, and this spares them all further work.
func has_changed() -> bool:
	if not (_name and is_instance_valid(node) and node.is_inside_tree()):
		_last_value = null
		return true
	var value: Variant = node.get(_name)
	if is_same(value, _last_value):
		return false
	_last_value = value
	return true
