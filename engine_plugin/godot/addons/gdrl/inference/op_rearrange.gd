extends "operator.gd"
## Runs the operators that slice, transpose or join tensors without changing their values.

const OPS: Array[String] = ["Concat", "Slice", "Transpose"]

## Where each output is found among the joined inputs.
var _indices := PackedInt32Array()
## Whether those places are one unbroken run.
var _is_run := true


func prepare() -> String:
	var problem := _concat() if op == "Concat" else (_slice() if op == "Slice" else _transpose())
	for index in _indices.size():
		_is_run = _is_run and _indices[index] == _indices[0] + index
	return problem if problem or _indices else "no values"


func run() -> void:
	var values := inputs[0].data
	if op == "Concat":
		values = PackedFloat32Array()
		for part in inputs:
			values.append_array(part.data)
	if _is_run:
		output.data = values.slice(_indices[0], _indices[-1] + 1)
	else:
		output.data = _Tensor.pick(values, _indices)


func _concat() -> String:
	var axis := axis_of(int(number("axis", 0)), inputs[0].shape.size())
	if axis < 0 or null in inputs:
		return "an axis that does not exist"
	output.shape = inputs[0].shape.duplicate()
	var length := 0
	for part in inputs:
		if part.shape.size() == output.shape.size():
			output.shape[axis] = part.shape[axis]
		if part.shape != output.shape:
			return "shapes that do not match"
		length += part.shape[axis]
	output.shape[axis] = length
	if output.size() < 0:
		return "too many values"
	for outer in _Tensor.new(output.shape.slice(0, axis)).size():
		var start := 0
		for part in inputs:
			var chunk := part.shape[axis] * part.strides()[axis]
			_indices.append_array(range(start + outer * chunk, start + (outer + 1) * chunk))
			start += part.size()
	return ""


func _slice() -> String:
	var starts := integers(1, "starts")
	var ends := integers(2, "ends")
	var axes := integers(3, "axes", Array(range(starts.size()), TYPE_INT, &"", null))
	var by := integers(4, "steps")
	if not has_constants_from(1) or ends.size() != starts.size() or axes.size() != starts.size():
		return "limits that vary"
	output.shape = inputs[0].shape.duplicate()
	var steps := inputs[0].strides()
	var first := 0
	for index in starts.size():
		var axis := axis_of(axes[index], steps.size())
		var step := by[index] if index < by.size() else 1
		if axis < 0 or step < 1:
			return "a backward step, or an axis that does not exist"
		var length := output.shape[axis]
		var from := clampi(starts[index] + (length if starts[index] < 0 else 0), 0, length)
		var to := clampi(ends[index] + (length if ends[index] < 0 else 0), from, length)
		output.shape[axis] = ceili(float(to - from) / step)
		first += from * steps[axis]
		steps[axis] *= step
	_indices = _Tensor.walk(output.shape, steps, first)
	return ""


func _transpose() -> String:
	var rank := inputs[0].shape.size()
	var order := integers(1, "perm", Array(range(rank - 1, -1, -1), TYPE_INT, &"", null))
	if order.size() != rank or not range(rank).all(order.has):
		return "an order that does not fit"
	var steps: Array[int] = []
	for axis in order:
		output.shape.append(inputs[0].shape[axis])
		steps.append(inputs[0].strides()[axis])
	_indices = _Tensor.walk(output.shape, steps)
	return ""
