extends "operator.gd"
## Runs the element-wise operators on two tensors, with broadcasting.

const OPS: Array[String] = ["Add", "Sub", "Mul", "Div", "Equal"]

## For each side, where each output's value is found; empty if the shapes already agree.
var _indices: Array[PackedInt32Array] = []
var _fixed: Array[PackedVector4Array] = []
var _size := 0


func prepare() -> String:
	if input(1) == null:
		return "one input"
	var rank := maxi(inputs[0].shape.size(), inputs[1].shape.size())
	var sides: Array[_Tensor] = []
	for side in 2:
		sides.append(_Tensor.new(inputs[side].shape))
		while sides[side].shape.size() < rank:
			sides[side].shape.push_front(1)
	for axis in rank:
		var lengths: Array[int] = [sides[0].shape[axis], sides[1].shape[axis]]
		if lengths[0] != lengths[1] and 1 not in lengths:
			return "shapes that do not match"
		output.shape.append(lengths[1] if lengths[0] == 1 else lengths[0])
	_size = output.size()
	if _size < 0:
		return "too many values"
	for side in 2:
		_indices.append(_broadcast(sides[side]))
		_fixed.append(PackedVector4Array())
		if inputs[side].constant:
			_fixed[side] = _quads(side)
	return ""


func run() -> void:
	var left := _fixed[0].duplicate() if _fixed[0] else _quads(0)
	var right := _fixed[1] if _fixed[1] else _quads(1)
	match op:
		"Add":
			for index in left.size():
				left[index] += right[index]
		"Sub":
			for index in left.size():
				left[index] -= right[index]
		"Mul":
			for index in left.size():
				left[index] *= right[index]
		"Div":
			for index in left.size():
				left[index] /= right[index]
		"Equal":
			for index in left.size():
				var a := left[index]
				var b := right[index]
				left[index] = Vector4(
					int(a.x == b.x), int(a.y == b.y), int(a.z == b.z), int(a.w == b.w)
				)
	if op == "Div":
		output.data = _Tensor.from_quads(left, _size)
	else:
		output.set_quads(left)


func _broadcast(side: _Tensor) -> PackedInt32Array:
	if side.shape == output.shape:
		return PackedInt32Array()
	var steps := side.strides()
	for axis in steps.size():
		if side.shape[axis] == 1:
			steps[axis] = 0
	return _Tensor.walk(output.shape, steps)


func _quads(side: int) -> PackedVector4Array:
	if _indices[side]:
		return _Tensor.to_quads(_Tensor.pick(inputs[side].data, _indices[side]), (_size + 3) >> 2)
	return inputs[side].get_quads((_size + 3) >> 2)
