extends RefCounted
## One key of an observation or of an action.

var key := ""
## The number of choices; 0 for a box of floats.
var choices := 0
var shape: Array[int] = []
## How many numbers one agent has for this key.
var width := 1
## A number, or one number for each of [member width].
var low: Variant = -INF
var high: Variant = INF


## The form in which the protocol and exported policies describe it.
func describe() -> Dictionary:
	if choices > 0:
		return {"key": key, "kind": "discrete", "choices": choices}
	return {"key": key, "kind": "box", "dtype": "float32", "shape": shape, "low": low, "high": high}


func summary() -> String:
	return '"%s" (%s)' % [key, "%d choices" % choices if choices > 0 else "size %d" % width]


## The inverse of [method describe]. What is malformed gives a space that matches no other.
static func from_description(entry: Dictionary) -> RefCounted:
	var space := new()
	space.key = str(entry.get("key"))
	space.choices = int(entry.choices) if entry.get("choices") is float else 0
	for size: Variant in entry.shape if entry.get("shape") is Array else []:
		space.shape.append(int(size) if size is float else 0)
		space.width *= space.shape[-1]
	space.low = entry.get("low")
	space.high = entry.get("high")
	return space


## Low and high.
func bounds_at(index: int) -> Vector2:
	return Vector2(_bound_at(low, index), _bound_at(high, index))


func has_bounds_of(other: RefCounted) -> bool:
	return range(width).all(func(at: int) -> bool: return bounds_at(at) == other.bounds_at(at))


static func _bound_at(bound: Variant, index: int) -> float:
	var value: Variant = bound[index] if bound is Array and index < bound.size() else bound
	return value if value is float else NAN
