extends "operator.gd"
## Runs ReduceSum over the rows of one matrix.

const OPS: Array[String] = ["ReduceSum"]

var _rows: int
var _groups: int


func prepare() -> String:
	var shape := inputs[0].shape
	var axes := integers(1, "axes").map(axis_of.bind(shape.size()))
	if not has_constants_from(1) or shape.size() != 3 or shape[0] != 1 or axes != [1]:
		return "anything but the middle one of three axes"
	if shape[2] % 4 != 0:
		return "rows whose length is no multiple of 4"
	output.shape.assign([1, shape[2]] if number("keepdims", 1) == 0 else [1, 1, shape[2]])
	_rows = shape[1]
	_groups = shape[2] >> 2
	return ""


func run() -> void:
	var quads := inputs[0].get_quads(_rows * _groups)
	for index in range(quads.size() - 1, _groups - 1, -1):
		quads[index - _groups] += quads[index]
	output.set_quads(quads.slice(0, _groups))
