extends "operator.gd"
## Runs ArgMax, which finds the index of the largest value along the last axis.

const OPS: Array[String] = ["ArgMax"]


func prepare() -> String:
	var rank := inputs[0].shape.size()
	var is_last := rank > 0 and axis_of(int(number("axis", 0)), rank) == rank - 1
	if not is_last or number("select_last_index", 0) != 0:
		return "anything but the first maximum on the last axis"
	output.shape = inputs[0].shape.slice(0, -1)
	if number("keepdims", 1) != 0:
		output.shape.append(1)
	return ""


func run() -> void:
	var width := inputs[0].shape[-1]
	var places := PackedFloat32Array()
	for start in range(0, inputs[0].data.size(), width):
		var row := Array(inputs[0].data.slice(start, start + width))
		places.append(row.find(row.max()))
	output.data = places
