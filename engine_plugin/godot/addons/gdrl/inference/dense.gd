extends RefCounted
## Computes a dense layer: a matrix times a vector, plus a bias.
##
## Vector4 * Projection does sixteen multiplications in one engine call, so the matrix is cut
## into 4x4 blocks. That is many times faster than a loop over its numbers.

const _Tensor := preload("tensor.gd")
const _UnrolledDense := preload("unrolled_dense.gd")

var groups: int

## For each group of four inputs, a block for each group of four outputs.
var _columns: Array[Array] = []
var _bias: PackedVector4Array
var _outputs: int
var _unrolled: RefCounted


## [param weights] has a row for each output.
func _init(weights: PackedFloat32Array, bias: PackedFloat32Array) -> void:
	_outputs = bias.size()
	_bias = _Tensor.to_quads(bias, ceili(_outputs / 4.0))
	@warning_ignore("integer_division")
	var inputs := weights.size() / _outputs
	groups = ceili(inputs / 4.0)
	var is_small := _UnrolledDense.takes(groups, _bias.size())
	groups = groups if is_small else 4 * ceili(inputs / 16.0)
	for group in groups:
		_columns.append([] as Array[Projection])
	for top in range(0, _outputs, 4):
		var rows: Array[PackedVector4Array] = []
		for row in range(top, top + 4):
			rows.append(_Tensor.to_quads(weights.slice(row * inputs, (row + 1) * inputs), groups))
		for group in groups:
			var block := Projection(rows[0][group], rows[1][group], rows[2][group], rows[3][group])
			_columns[group].append(block)
	if is_small:
		_unrolled = _UnrolledDense.create(_columns, _bias)


func apply(values: PackedFloat32Array) -> PackedFloat32Array:
	return _Tensor.from_quads(apply_to_quads(_Tensor.to_quads(values, groups)), _outputs)


## Applies the layer to [member groups] groups of four inputs.
func apply_to_quads(inputs: PackedVector4Array) -> PackedVector4Array:
	if _unrolled != null:
		return _unrolled.apply(inputs)
	var sums := _bias.duplicate()
	var count := sums.size()
	# Four columns at a time, which spreads the cost of the loop itself.
	for group in range(0, inputs.size(), 4):
		var a: Array[Projection] = _columns[group]
		var b: Array[Projection] = _columns[group + 1]
		var c: Array[Projection] = _columns[group + 2]
		var d: Array[Projection] = _columns[group + 3]
		var w := inputs[group]
		var x := inputs[group + 1]
		var y := inputs[group + 2]
		var z := inputs[group + 3]
		for row in count:
			sums[row] += w * a[row] + x * b[row] + y * c[row] + z * d[row]
	return sums
