extends "operator.gd"
## Runs Gemm, which is a dense layer.

const _Dense := preload("dense.gd")

const OPS: Array[String] = ["Gemm"]

var _dense: _Dense


func prepare() -> String:
	var weights := input(1)
	if weights == null or weights.shape.size() != 2 or not has_constants_from(1):
		return "weights that are not a constant matrix"
	if number("alpha", 1) != 1 or number("beta", 1) != 1 or number("transA", 0) != 0:
		return "alpha, beta or transA"
	var shape := weights.shape.duplicate()
	var rows := weights.data
	if number("transB", 0) == 0:
		shape.reverse()
		rows = weights.transposed()
	var bias := input(2).data if input(2) else PackedFloat32Array()
	if input(2) == null:
		bias.resize(shape[0])
	if inputs[0].shape != [1, shape[1]] or bias.size() != shape[0] or not rows:
		return "shapes that do not match"
	output.shape = [1, shape[0]]
	_dense = _Dense.new(rows, bias)
	return ""


func run() -> void:
	output.set_quads(_dense.apply_to_quads(inputs[0].get_quads(_dense.groups)))
