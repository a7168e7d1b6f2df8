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
