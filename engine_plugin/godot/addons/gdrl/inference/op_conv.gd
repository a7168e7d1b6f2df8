extends "operator.gd"
## Runs a 2D convolution, as one dense layer that is applied to each patch of the picture.

const _Dense := preload("dense.gd")

const OPS: Array[String] = ["Conv"]

var _dense: _Dense
var _pads: Array[int]
## Where each row of the picture starts, in the padded picture.
var _rows: PackedInt32Array
var _padded_size := 0
var _corners: PackedInt32Array
## Where each row of a patch starts, from the patch's corner.
var _patch_rows: PackedInt32Array
var _channels_first: PackedInt32Array


func prepare() -> String:
	var weights := input(1)
	var picture := inputs[0].shape
	var by := integers(3, "strides", [1, 1])
	_pads = integers(3, "pads", [0, 0, 0, 0])
	if weights == null or weights.shape.size() != 4 or not has_constants_from(1):
		return "weights that are not constant and 2D"
	var plain: bool = attributes.get("auto_pad", "NOTSET") in ["NOTSET", "VALID"]
	if not plain or number("group", 1) != 1 or integers(3, "dilations", [1, 1]) != [1, 1]:
		return "groups, dilation or automatic padding"
	var fits: bool = by.size() == 2 and by.min() > 0 and _pads.size() == 4 and _pads.min() >= 0
	if not fits or picture.size() != 4 or picture.slice(0, 2) != [1, weights.shape[1]]:
		return "shapes that do not match"
	var padded := _Tensor.new(picture.slice(1))
	output.shape = [1, weights.shape[0]]
	for axis in 2:
		padded.shape[1 + axis] += _pads[axis] + _pads[2 + axis]
		var room := padded.shape[1 + axis] - weights.shape[2 + axis]
		output.shape.append(floori(float(room) / by[axis]) + 1)
	var bias := input(2).data if input(2) else PackedFloat32Array()
	if input(2) == null:
		bias.resize(weights.shape[0])
	if (
		mini(output.size(), padded.size()) < 1
		or bias.size() != weights.shape[0]
		or not weights.data
	):
		return "shapes that do not match"
	var steps := padded.strides()
	_padded_size = padded.size()
	_rows = _Tensor.walk(picture.slice(1, 3), steps, _pads[0] * steps[1] + _pads[1])
	_corners = _Tensor.walk(output.shape.slice(2), [by[0] * steps[1], by[1]])
	_patch_rows = _Tensor.walk(weights.shape.slice(1, 3), steps)
	_channels_first = _Tensor.walk([bias.size(), _corners.size()], [1, bias.size()])
	_dense = _Dense.new(weights.data, bias)
	return ""


func run() -> void:
	var picture := _pad(inputs[0].data)
	var width := inputs[1].shape[3]
	var by_patch := PackedFloat32Array()
	for corner in _corners:
		var patch := PackedFloat32Array()
		for row in _patch_rows:
			patch.append_array(picture.slice(corner + row, corner + row + width))
		by_patch.append_array(_dense.apply(patch))
	output.data = _Tensor.pick(by_patch, _channels_first)


func _pad(picture: PackedFloat32Array) -> PackedFloat32Array:
	if picture.size() == _padded_size:
		return picture
	var width := inputs[0].shape[3]
	var padded := PackedFloat32Array()
	for index in _rows.size():
		padded.resize(_rows[index])
		padded.append_array(picture.slice(index * width, (index + 1) * width))
	padded.resize(_padded_size)
	return padded
