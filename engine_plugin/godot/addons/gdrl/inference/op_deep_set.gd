extends "operator.gd"
## Runs the encoder of a set of things as one operator. Each row goes through MatMul and Relu for
## each layer, and ReduceSum adds the rows up. Its inputs are the rows, the axes and the matrices.

const _Dense := preload("dense.gd")

const OPS: Array[String] = ["MatMul", "ReduceSum"]

var _layers: Array[_Dense] = []
var _width: int
var _zeros := PackedVector4Array()


func prepare() -> String:
	var shape := inputs[0].shape
	if op != "ReduceSum" or inputs.size() < 3 or null in inputs or not has_constants_from(1):
		return "anything but a set of things"
	var axes := integers(1, "axes").map(axis_of.bind(shape.size()))
	if shape.size() != 3 or shape[0] != 1 or axes != [1] or number("keepdims", 1) != 0:
		return "anything but the middle one of three axes"
	_width = shape[2]
	var width := _width
	for weights: _Tensor in inputs.slice(2):
		if weights.shape.size() != 2 or weights.shape[0] != width or not weights.data:
			return "shapes that do not match"
		var bias := PackedFloat32Array()
		bias.resize(weights.shape[1])
		_layers.append(_Dense.new(weights.transposed(), bias))
		width = bias.size()
	output.shape = [1, width]
	_zeros.resize(ceili(width / 4.0))
	return ""


func run() -> void:
	var values := inputs[0].data
	var sums := _zeros.duplicate()
	for start in range(0, values.size(), _width):
		var row := values.slice(start, start + _width)
		# A row of zeros is an empty place, and adds nothing.
		if row.count(0.0) == _width:
			continue
		var quads := _Tensor.to_quads(row, _layers[0].groups)
		for layer in _layers:
			quads.resize(layer.groups)
			quads = layer.apply_to_quads(quads)
			for index in quads.size():
				quads[index] = quads[index].maxf(0.0)
		for index in sums.size():
			sums[index] += quads[index]
	output.set_quads(sums)
