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


static func are_equal(one: Variant, other: Variant) -> bool:
	return typeof(one) == typeof(other) and one == other


## Copies arrays and dictionaries, which a game may change in place. Objects stay the same ones.
static func copy_of(value: Variant) -> Variant:
	if value is Array or value is Dictionary:
		return value.duplicate(true)
	return value.duplicate() if typeof(value) >= TYPE_PACKED_BYTE_ARRAY else value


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
			if not are_equal(object.get(names[index]), values[index]):
				object.set(names[index], copy_of(values[index]))
