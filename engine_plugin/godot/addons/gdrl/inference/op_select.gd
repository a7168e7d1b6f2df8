extends "operator.gd"
## Runs the operators that pick or repeat values, as a constant second input says.

const OPS: Array[String] = ["Gather", "Expand", "Tile"]

var _indices := PackedInt32Array()


func prepare() -> String:
	if input(1) == null or not has_constants_from(1):
		return "indices or sizes that vary"
	var fits := _gather() if op == "Gather" else (_expand() if op == "Expand" else _tile())
	return "" if fits and _indices else "indices or sizes that do not fit"


func run() -> void:
	output.data = _Tensor.pick(inputs[0].data, _indices)


func _gather() -> bool:
	var shape := inputs[0].shape
	var axis := axis_of(int(number("axis", 0)), shape.size())
	if axis < 0:
		return false
	output.shape = shape.slice(0, axis) + inputs[1].shape + shape.slice(axis + 1)
	var indices := inputs[1].integers().map(axis_of.bind(shape[axis]))
	if -1 in indices or output.size() < 0:
		return false
	var steps := inputs[0].strides()
	for outer in _Tensor.walk(shape.slice(0, axis), steps):
		for index: int in indices:
			var start := outer + index * steps[axis]
			_indices.append_array(range(start, start + steps[axis]))
	return true


func _expand() -> bool:
	var source := _Tensor.new(inputs[0].shape)
	output.shape = inputs[1].integers()
	while source.shape.size() != output.shape.size():
		(source if source.shape.size() < output.shape.size() else output).shape.push_front(1)
	var steps := source.strides()
	for axis in steps.size():
		if source.shape[axis] == 1:
			steps[axis] = 0
		elif output.shape[axis] in [1, source.shape[axis]]:
			output.shape[axis] = source.shape[axis]
		else:
			return false
	return _walk(output.shape, steps)


func _tile() -> bool:
	var times := inputs[1].integers()
	var sizes: Array[int] = []
	var steps: Array[int] = []
	if times.size() != inputs[0].shape.size():
		return false
	for axis in times.size():
		sizes.append_array([times[axis], inputs[0].shape[axis]])
		steps.append_array([0, inputs[0].strides()[axis]])
		output.shape.append(times[axis] * inputs[0].shape[axis])
	return _walk(sizes, steps)


func _walk(sizes: Array[int], steps: Array[int]) -> bool:
	if output.size() < 0:
		return false
	_indices = _Tensor.walk(sizes, steps)
	return true
