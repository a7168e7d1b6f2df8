extends "operator.gd"
## Runs the operators that give the same values another shape.

const OPS: Array[String] = ["Identity", "Reshape", "Flatten", "Unsqueeze"]


func prepare() -> String:
	if not has_constants_from(1):
		return "a shape that varies"
	var shape := inputs[0].shape
	output.shape = shape.duplicate()
	match op:
		"Reshape":
			_reshape(integers(1, "shape"))
		"Flatten":
			var front := _Tensor.new(shape.slice(0, int(number("axis", 1))))
			_reshape([front.size(), -1])
		"Unsqueeze":
			var axes := integers(1, "axes")
			var places := axes.map(axis_of.bind(shape.size() + axes.size()))
			places.sort()
			for place: int in places:
				if place < 0 or place > output.shape.size():
					return "an axis that does not exist"
				output.shape.insert(place, 1)
	return "" if output.size() == inputs[0].size() else "a shape of another size"


func run() -> void:
	output.data = inputs[0].data


func _reshape(wanted: Array[int]) -> void:
	var open_axis := wanted.find(-1)
	output.shape = wanted.duplicate()
	for axis in wanted.size():
		if wanted[axis] == 0 and axis < inputs[0].shape.size():
			output.shape[axis] = inputs[0].shape[axis]
	if open_axis >= 0:
		output.shape[open_axis] = 1
		@warning_ignore("integer_division")
		output.shape[open_axis] = inputs[0].size() / maxi(1, output.size())
