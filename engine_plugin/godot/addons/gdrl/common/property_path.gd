extends RefCounted
## Reads a property that is named as in /root/Main:score, while its node comes and goes.

static var _number := RegEx.create_from_string(r"-?\d[\d,]*(\.\d+)?")

## Null while there is none.
var node: Node

var _node_path: NodePath
var _property: NodePath


## A text gives its first number, and a bool 0 or 1. Anything else gives NAN.
static func as_number(value: Variant) -> float:
	if value is String:
		var found := _number.search(value)
		return found.get_string().replace(",", "").to_float() if found != null else NAN
	return float(value) if value is int or value is float or value is bool else NAN


func _init(path: String) -> void:
	_node_path = NodePath(path.get_slice(":", 0))
	_property = NodePath(path.substr(path.find(":") + 1))


func read() -> Variant:
	if not is_instance_valid(node) or not node.is_inside_tree():
		node = Engine.get_main_loop().root.get_node_or_null(_node_path)
	return node.get_indexed(_property) if node != null else null


func number() -> float:
	return as_number(read())
