extends "operator.gd"
## Runs MatMul with a constant matrix, as one dense layer that is applied to each row.

const _Dense := preload("dense.gd")

const OPS: Array[String] = ["MatMul"]

var _dense: _Dense
var _width: int
var _size: int
var _zeros := PackedVector4Array()


func prepare() -> String:
	var weights := input(1)
	if weights == null or weights.shape.size() != 2 or not weights.constant or not weights.data:
		return "weights that are not a constant matrix"
	_width = weights.shape[0]
	var count := weights.shape[1]
	output.shape = inputs[0].shape.slice(0, -1) + ([count] as Array[int])
	if inputs[0].shape.slice(-1) != [_width] or output.size() < 0:
		return "shapes that do not match"
	if count % 4 != 0:
		return "a result whose rows are no multiple of 4 long"
	var bias := PackedFloat32Array()
	bias.resize(count)
	_zeros.resize(count >> 2)
	_dense = _Dense.new(_Tensor.pick(weights.data, _Tensor.walk([count, _width], [1, count])), bias)
	_size = inputs[0].size()
	return ""


func run() -> void:
	var is_aligned := _width % 4 == 0
	var quads := inputs[0].get_quads(_size >> 2) if is_aligned else PackedVector4Array()
	var values := PackedFloat32Array() if is_aligned else inputs[0].data
	var groups := _dense.groups
	var products := PackedVector4Array()
	for start in range(0, _size, _width):
		var row: PackedVector4Array
		if is_aligned:
			row = quads.slice(start >> 2, (start + _width) >> 2)
			row.resize(groups)
		else:
			row = _Tensor.to_quads(values.slice(start, start + _width), groups)
		# In a set of things, a row of zeros is an empty place.
		var is_empty := row.count(Vector4.ZERO) == groups
		products.append_array(_zeros if is_empty else _dense.apply_to_quads(row))
	output.set_quads(products)
