extends RefCounted
## Describes one key of an observation or of an action.

var key := ""
## The number of choices; 0 for a box of floats.
var choices := 0
## Whether its numbers are the bytes of a picture.
var is_picture := false
var shape: Array[int] = []
## How many numbers one agent has for this key.
var width := 1
## A number, or one number for each of [member width].
var low: Variant = -INF
var high: Variant = INF
## For an entry of input_actions: the names that it presses, in a list for each player.
var inputs: Array[Array] = []
## For a picture of a 3D camera: the "renderer" that drew it, and the "project_renderer".
var renderers := {}


## Returns the form in which the protocol and exported policies describe this space.
func describe() -> Dictionary:
	return describe_values().merged(renderers).merged({"inputs": inputs} if inputs else {})


## Returns the part of that in which agents must agree to share a policy.
func describe_values() -> Dictionary:
	if choices > 0:
		return {"key": key, "kind": "discrete", "choices": choices}
	var dtype := "uint8" if is_picture else "float32"
	return {"key": key, "kind": "box", "dtype": dtype, "shape": shape, "low": low, "high": high}


func set_shape(sizes: Array[int]) -> void:
	shape = sizes
	width = 1
	for size in sizes:
		width *= size


func become_picture(sizes: Array[int]) -> void:
	set_shape(sizes)
	is_picture = true
	low = 0
	high = 255


## Returns the space of [param frames] stacked observations. A choice is not stacked.
func stacked(frames: int) -> RefCounted:
	if choices > 0:
		return self
	var space := new()
	space.key = key
	space.is_picture = is_picture
	space.renderers = renderers
	space.set_shape(([frames] as Array[int]) + shape)
	space.low = _repeated(low, frames)
	space.high = _repeated(high, frames)
	return space


func summary() -> String:
	if is_picture:
		return '"%s" (picture of %s)' % [key, "x".join(shape.map(str))]
	return '"%s" (%s)' % [key, "%d choices" % choices if choices > 0 else "size %d" % width]


## The inverse of [method describe]. What is malformed gives a space that matches no other.
static func from_description(entry: Dictionary) -> RefCounted:
	var space := new()
	space.key = str(entry.get("key"))
	space.choices = int(entry.choices) if entry.get("choices") is float else 0
	for size: Variant in entry.shape if entry.get("shape") is Array else []:
		space.shape.append(int(size) if size is float else 0)
		space.width *= space.shape[-1]
	space.is_picture = str(entry.get("dtype")) == "uint8"
	space.low = entry.get("low")
	space.high = entry.get("high")
	for names: Variant in entry.inputs if entry.get("inputs") is Array else []:
		if names is Array and names:
			space.inputs.append(names.map(str))
	return space


## Returns the low and the high bound of one value.
func bounds_at(index: int) -> Vector2:
	return Vector2(_bound_at(low, index), _bound_at(high, index))


func has_bounds_of(other: RefCounted) -> bool:
	return range(width).all(func(at: int) -> bool: return bounds_at(at) == other.bounds_at(at))


static func _bound_at(bound: Variant, index: int) -> float:
	var value: Variant = bound[index] if bound is Array and index < bound.size() else bound
	return value if value is float else NAN


static func _repeated(bound: Variant, times: int) -> Variant:
	if bound is not Array:
		return bound
	var result := []
	for _time in times:
		result.append_array(bound)
	return result
