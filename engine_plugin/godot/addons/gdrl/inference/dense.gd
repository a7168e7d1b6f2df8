extends RefCounted
## Computes a dense layer: a matrix times a vector, plus a bias.
##
## Projection * Vector4 does sixteen multiplications in one engine call, so the matrix is cut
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
	groups = 4 * ceili(inputs / 16.0)
	var rows: Array[PackedVector4Array] = []
	for row in 4 * _bias.size():
		rows.append(_Tensor.to_quads(weights.slice(row * inputs, (row + 1) * inputs), groups))
	for group in groups:
		var column: Array[Projection] = []
		for top in range(0, rows.size(), 4):
			var four := rows.slice(top, top + 4).map(
				func(row: PackedVector4Array) -> Vector4: return row[group]
			)
			column.append(_from_rows(four[0], four[1], four[2], four[3]))
		_columns.append(column)
	if groups <= _UnrolledDense.MAX_GROUPS and groups * _bias.size() <= _UnrolledDense.MAX_BLOCKS:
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
			sums[row] += a[row] * w + b[row] * x + c[row] * y + d[row] * z
	return sums


static func _from_rows(a: Vector4, b: Vector4, c: Vector4, d: Vector4) -> Projection:
	return Projection(
		Vector4(a.x, b.x, c.x, d.x),
		Vector4(a.y, b.y, c.y, d.y),
		Vector4(a.z, b.z, c.z, d.z),
		Vector4(a.w, b.w, c.w, d.w)
	)
