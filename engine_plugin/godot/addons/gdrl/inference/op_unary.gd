extends "operator.gd"
## Runs the element-wise operators on one tensor, such as activations.

const OPS: Array[String] = ["Tanh", "Sigmoid", "Exp", "Relu", "Clip", "Cast"]
const CAST_TO_BOOL := 9
const CAST_TO_FLOATS: Array[int] = [1, 10, 11]

var _source: _Tensor
var _groups: int
var _low := 0.0
var _high := INF


func prepare() -> String:
	_source = inputs[0]
	output.shape = _source.shape
	_groups = (_source.size() + 3) >> 2
	if op == "Clip":
		if not has_constants_from(1):
			return "bounds that vary"
		_low = input(1).data[0] if input(1) and input(1).data else number("min", -INF)
		_high = input(2).data[0] if input(2) and input(2).data else number("max", INF)
	elif op == "Cast":
		var to := int(number("to", 1))
		op = "Same" if to in CAST_TO_FLOATS else ("Bool" if to == CAST_TO_BOOL else "Whole")
	return ""


func run() -> void:
	if op == "Swish" or op == "Tanh" or op == "Relu" or op == "Clip":
		_run_on_quads()
		return
	var values := _source.data.duplicate()
	var count := values.size()
	match op:
		"Sigmoid":
			for index in count:
				values[index] = 1.0 / (1.0 + exp(-values[index]))
		"Exp":
			for index in count:
				values[index] = exp(values[index])
		"Whole":
			for index in count:
				values[index] = int(values[index])
		"Bool":
			for index in count:
				values[index] = float(values[index] != 0.0)
	output.data = values


func _run_on_quads() -> void:
	var quads := _source.get_quads(_groups)
	if op == "Swish":
		for index in _groups:
			var minus := -quads[index]
			var powers := Vector4(exp(minus.x), exp(minus.y), exp(minus.z), exp(minus.w))
			quads[index] = minus / (-Vector4.ONE - powers)
	elif op == "Tanh":
		for index in _groups:
			var four := quads[index]
			quads[index] = Vector4(tanh(four.x), tanh(four.y), tanh(four.z), tanh(four.w))
	else:
		for index in _groups:
			quads[index] = quads[index].clampf(_low, _high)
	output.set_quads(quads)
