extends RefCounted
## Remembers values of an object's properties, and puts back those that have changed.

var names: Array[StringName] = []
var values := []


## The names of the properties that a scene would store, and perhaps of all script variables.
static func names_of(object: Object, usage: int = PROPERTY_USAGE_STORAGE) -> Array[StringName]:
	var found: Array[StringName] = []
	for property in object.get_property_list():
		if property.usage & usage and property.name != "script":
			found.append(property.name)
	return found


## Returns the objects that a node's variables hold.
static func objects_held_by(node: Node) -> Array:
	return objects_in(names_of(node, PROPERTY_USAGE_SCRIPT_VARIABLE).map(node.get))


static func are_equal(one: Variant, other: Variant) -> bool:
	return typeof(one) == typeof(other) and one == other


## Copies arrays and dictionaries, which a game may change in place. Objects stay the same ones.
static func copy_of(value: Variant) -> Variant:
	if value is Array or value is Dictionary:
		return value.duplicate(true)
	return value.duplicate() if typeof(value) >= TYPE_PACKED_BYTE_ARRAY else value


## Returns [param old] with the contents of [param fresh], if they are arrays or dictionaries. Those
## of a preloaded constant must stay the same objects, since GDScript compiles them into scripts.
static func refilled(old: Variant, fresh: Variant) -> Variant:
	if not (old is Array or old is Dictionary) or typeof(old) != typeof(fresh):
		return fresh
	if old.is_read_only() or not old.is_same_typed(fresh) or is_same(old, fresh):
		return fresh
	var was_filled: Variant = old.duplicate()
	old.assign(fresh)
	for key: Variant in fresh if fresh is Dictionary else mini(fresh.size(), was_filled.size()):
		if fresh is Array or was_filled.has(key):
			old[key] = refilled(was_filled[key], old[key])
	return old


## Returns the objects in a value, also those inside its arrays and dictionaries.
static func objects_in(value: Variant, depth: int = 4) -> Array:
	if typeof(value) == TYPE_OBJECT:
		return [value] if is_instance_valid(value) else []
	var found := []
	if depth > 0 and (value is Array or value is Dictionary):
		for item: Variant in value.values() + value.keys() if value is Dictionary else value:
			found.append_array(objects_in(item, depth - 1))
	return found


func _init(object: Object = null, wanted: Array = []) -> void:
	for name: StringName in wanted:
		add(name, object.get(name))


func add(name: StringName, value: Variant) -> void:
	names.append(name)
	values.append(copy_of(value))


func keep_only(is_wanted: Callable) -> void:
	for index in range(names.size() - 1, -1, -1):
		if not is_wanted.call(names[index]):
			names.remove_at(index)
			values.remove_at(index)


func differ_from(object: Object) -> bool:
	return names.map(object.get) != values


func restore(object: Object) -> void:
	if differ_from(object):
		for index in names.size():
			var now: Variant = object.get(names[index])
			if not are_equal(now, values[index]):
				object.set(names[index], refilled(now, copy_of(values[index])))
