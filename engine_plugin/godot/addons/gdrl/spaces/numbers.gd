extends RefCounted
## Turns whatever a game observes into a flat run of floats.


## Appends the numbers in [param value]. Returns what is not a number, or "" if all is well.
static func flatten(value: Variant, into: PackedFloat32Array, depth: int = 0) -> String:
	match typeof(value):
		TYPE_ARRAY:
			# max() is null unless all items compare, so one native pass vouches for plain numbers.
			var largest: Variant = (value as Array).max()
			if largest is float or largest is int:
				into.append_array(PackedFloat32Array(value))
			else:
				return _flatten_items(value, into, depth)
		TYPE_PACKED_FLOAT32_ARRAY:
			into.append_array(value)
		TYPE_FLOAT, TYPE_INT, TYPE_BOOL:
			into.append(float(value))
		TYPE_VECTOR2, TYPE_VECTOR2I:
			into.append(value.x)
			into.append(value.y)
		TYPE_VECTOR3, TYPE_VECTOR3I:
			into.append(value.x)
			into.append(value.y)
			into.append(value.z)
		TYPE_VECTOR4, TYPE_VECTOR4I, TYPE_QUATERNION, TYPE_COLOR:
			into.append_array([value[0], value[1], value[2], value[3]])
		TYPE_NIL:
			return "null"
		var type:
			if type < TYPE_PACKED_BYTE_ARRAY:
				return "a value of type " + type_string(type)
			return flatten(Array(value), into, depth)
	return ""


static func _flatten_items(items: Array, into: PackedFloat32Array, depth: int) -> String:
	if depth > 8:
		return "an Array that is nested too deeply"
	for item: Variant in items:
		if item is float:
			into.append(item)
		elif item is Vector2:
			into.append(item.x)
			into.append(item.y)
		else:
			var problem := flatten(item, into, depth + 1)
			if problem:
				return problem
	return ""
