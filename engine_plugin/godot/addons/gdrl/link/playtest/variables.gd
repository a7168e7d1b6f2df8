extends RefCounted
## Reads the discrete variables of the game's nodes, and how many things there are of each kind.
##
## A variable is named after its node's kind, as in res://door.tscn:is_open. Its value covers all
## nodes of that kind.

const _Things := preload("../../bot/things.gd")

const COUNT := "@count"
## A hash of where the things of a kind are.
const PLACES := "@places"
const MOST_KINDS := 200
const MOST_NODES := 64
## The values of up to this many nodes are listed. Those of more are added up.
const MOST_LISTED := 4
const MOST_ITEMS := 32
const LONGEST_TEXT := 80
const TYPES: Array[int] = [
	TYPE_NIL,
	TYPE_BOOL,
	TYPE_INT,
	TYPE_STRING,
	TYPE_STRING_NAME,
	TYPE_VECTOR2I,
	TYPE_VECTOR3I,
	TYPE_ARRAY,
	TYPE_DICTIONARY,
	TYPE_PACKED_BYTE_ARRAY,
	TYPE_PACKED_INT32_ARRAY,
]

static var _declared := {}

var _ignored := {}
## How finely the places of things are told apart. At 0 they are not read.
var _grid: float
var _kinds: Dictionary[String, _Kind] = {}
var _values := {}


class _Kind:
	var nodes: Array[Node] = []
	var names: Array
	var is_counted: bool
	var is_placed: bool
	var digest := 0


func _init(ignored: Array, grid: float) -> void:
	_grid = grid
	for name: String in ignored:
		_ignored[name] = true


func add(node: Node, kind: String) -> void:
	if not _kinds.has(kind) and _kinds.size() < MOST_KINDS:
		var own := _Kind.new()
		var is_read := func(name: String) -> bool:
			return not _ignored.has(kind + ":" + name) and _is_discrete(node.get(name))
		var is_thing := _Things.has_position(node) and node.get_parent() is not Window
		own.names = _names_in(node.get_script()).filter(is_read)
		own.is_counted = is_thing and _Things.can_be_touched(node)
		own.is_counted = own.is_counted and not _ignored.has(kind + ":" + COUNT)
		own.is_placed = is_thing and _grid > 0.0 and not _ignored.has(kind + ":" + PLACES)
		_kinds[kind] = own
	if _kinds.has(kind):
		_kinds[kind].nodes.append(node)
		node.tree_exiting.connect(_remove.bind(node, kind), CONNECT_ONE_SHOT)


func first_of(kind: String) -> Node:
	return _kinds[kind].nodes[0] if _kinds.has(kind) and _kinds[kind].nodes else null


## Adds those that have changed to [param changes]. Null stands for one that has gone.
func read(player: Node, changes: Dictionary) -> void:
	for kind in _kinds:
		var own := _kinds[kind]
		if not (own.names or own.is_counted or own.is_placed):
			continue
		var rows := []
		var count := 0
		for node in own.nodes if own.nodes.size() <= MOST_NODES else ([] as Array[Node]):
			if own.names:
				rows.append(own.names.map(node.get))
			if own.is_counted and node.get("visible"):
				count += 1
		if own.is_counted and own.nodes.size() > MOST_NODES:
			count = own.nodes.size()
		var places := _places_of(own.nodes, player) if own.is_placed else 0
		var digest := [rows, count, places].hash()
		if digest == own.digest:
			continue
		own.digest = digest
		for index in own.names.size():
			_note(kind + ":" + own.names[index], _joined(rows, index), changes)
		_note(kind + ":" + COUNT, count, changes)
		_note(kind + ":" + PLACES, places, changes)


## Zero, false and an empty text count as no value, so that a state does not have to list them.
func _note(name: String, value: Variant, changes: Dictionary) -> void:
	if not value:
		if _values.erase(name):
			changes[name] = null
	elif not is_same(_values.get(name), value):
		_values[name] = value
		changes[name] = value


func _joined(rows: Array, index: int) -> Variant:
	var values := rows.map(func(row: Array) -> Variant: return _plain(row[index]))
	if values.is_empty() or values.count(values[0]) == values.size():
		return values.pop_back()
	if rows.size() <= MOST_LISTED:
		return str(values)
	var sum := 0
	for value: Variant in values:
		sum += int(value) if value is int or value is bool else 0
	return sum


func _plain(value: Variant) -> Variant:
	if value is int or value is bool:
		return value
	if not _is_discrete(value) or not value:
		return null
	if value is Array or value is Dictionary:
		var items: Array = value if value is Array else value.keys() + value.values()
		# Objects have no name that lasts.
		if not items.all(
			func(item: Variant) -> bool:
				return typeof(item) < TYPE_DICTIONARY and typeof(item) in TYPES
		):
			return value.size()
	var text := str(value)
	return text if text.length() <= LONGEST_TEXT else text.md5_text()


func _is_discrete(value: Variant) -> bool:
	return typeof(value) in TYPES and (typeof(value) < TYPE_DICTIONARY or len(value) <= MOST_ITEMS)


func _places_of(nodes: Array[Node], player: Node) -> int:
	var places := PackedVector3Array()
	for node in nodes.slice(0, MOST_NODES):
		var goes_along: bool = player != null and (node == player or player.is_ancestor_of(node))
		if not goes_along and _Things.has_position(node):
			places.append((_Things.position_of(node) / _grid).round() + Vector3.ZERO)
	places.sort()
	return hash(places) if places else 0


## Leaves out what a controller has from the addon.
func _names_in(script: Script) -> Array:
	if script == null or script.resource_path.contains("addons/gdrl/"):
		return []
	if not _declared.has(script):
		var base := script
		while base != null and not base.resource_path.contains("addons/gdrl/"):
			base = base.get_base_script()
		var of_addon := _variables_in(base) if base != null else []
		var is_own := func(name: String) -> bool: return name not in of_addon
		_declared[script] = _variables_in(script).filter(is_own)
	return _declared[script]


func _variables_in(script: Script) -> Array:
	var names := []
	for property in script.get_script_property_list():
		if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE and property.type in TYPES:
			names.append(property.name)
	return names


func _remove(node: Node, kind: String) -> void:
	_kinds[kind].nodes.erase(node)
