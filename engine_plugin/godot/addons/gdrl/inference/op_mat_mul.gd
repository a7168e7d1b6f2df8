extends "operator.gd"
## Runs MatMul with a constant matrix, as one dense layer that is applied to each row.

const _Dense := preload("dense.gd")

const OPS: Array[String] = ["MatMul"]

var _dense: _Dense
var _width: int
var _zeros := PackedFloat32Array()


func prepare() -> String:
	var weights := input(1)
	if weights == null or weights.shape.size() != 2 or not weights.constant or not weights.data:
		return "weights that are not a constant matrix"
	_width = weights.shape[0]
	var count := weights.shape[1]
	output.shape = inputs[0].shape.slice(0, -1) + ([count] as Array[int])
	if inputs[0].shape.slice(-1) != [_width] or output.size() < 0:
		return "shapes that do not match"
	_zeros.resize(count)
	var rows := _Tensor.pick(weights.data, _Tensor.walk([count, _width], [1, count]))
	_dense = _Dense.new(rows, _zeros)
	return ""


func run() -> void:
	var values := inputs[0].data
	var products := PackedFloat32Array()
	for start in range(0, values.size(), _width):
		var row := values.slice(start, start + _width)
		# In a set of things, a row of zeros is an empty place.
		products.append_array(_zeros if row.count(0.0) == _width else _dense.apply(row))
	output.data = products
