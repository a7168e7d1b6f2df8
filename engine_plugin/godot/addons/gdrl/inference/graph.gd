extends RefCounted
## Runs an ONNX graph on one row. Shapes are worked out and checked once, when it is loaded.

const _Fusion := preload("fusion.gd")
const _OnnxFile := preload("onnx_file.gd")
const _Operator := preload("operator.gd")
const _Tensor := preload("tensor.gd")

const KINDS: Array[GDScript] = [
	preload("op_arg_max.gd"),
	preload("op_binary.gd"),
	preload("op_conv.gd"),
	preload("op_deep_set.gd"),
	preload("op_gemm.gd"),
	preload("op_rearrange.gd"),
	preload("op_reshape.gd"),
	preload("op_select.gd"),
	preload("op_shape.gd"),
	preload("op_unary.gd"),
]

## Why the graph cannot run, as the end of a sentence.
var error := ""
## The tensors by name. Set the inputs' data, call [method run], and read the outputs' data.
var tensors := {}

var _nodes: Array[Dictionary]
## By the name of its output: each operator that is not constant, in order.
var _steps := {}


## Only what [param wanted] depends on is computed.
func _init(file: _OnnxFile, wanted: PackedStringArray) -> void:
	error = file.error if file.error else unsupported(file)
	tensors = file.constants.duplicate()
	for name: String in file.inputs:
		tensors[name] = _Tensor.new(file.inputs[name])
		if tensors[name].size() < 1:
			error = _OnnxFile.DAMAGED
	_nodes = _needed(_Fusion.fused(_needed(file.nodes, wanted)), wanted)
	for node in _nodes:
		if error.is_empty():
			error = _add(node)
	if error.is_empty() and not tensors.has_all(wanted):
		error = _OnnxFile.DAMAGED


## Names the operators of [param file] that cannot run; empty if there are none.
static func unsupported(file: _OnnxFile) -> String:
	var names := {}
	for node in file.nodes:
		if _kind_of(node.op) == null:
			names[node.op] = true
	if names.is_empty():
		return ""
	return "it uses operators that the addon cannot run: " + ", ".join(names.keys())


func run() -> void:
	for step: _Operator in _steps.values():
		step.run()


## Returns what to run, in order, for only some of the outputs.
func steps_for(wanted: PackedStringArray) -> Array[_Operator]:
	var steps: Array[_Operator] = []
	for node in _needed(_nodes, wanted):
		if _steps.has(node.outputs[0]):
			steps.append(_steps[node.outputs[0]])
	return steps


static func _kind_of(op: String) -> GDScript:
	for kind in KINDS:
		if op in kind.OPS:
			return kind
	return null


func _needed(nodes: Array[Dictionary], wanted: PackedStringArray) -> Array[Dictionary]:
	var names := wanted.duplicate()
	var needed: Array[Dictionary] = []
	for index in range(nodes.size() - 1, -1, -1):
		if nodes[index].outputs and nodes[index].outputs[0] in names:
			names.append_array(nodes[index].inputs)
			needed.push_front(nodes[index])
	return needed


func _add(node: Dictionary) -> String:
	var step: _Operator = _kind_of("Sigmoid" if node.op == "Swish" else node.op).new()
	step.op = node.op
	step.attributes = node.attributes
	for name: String in node.inputs:
		if name and not tensors.has(name):
			return _OnnxFile.DAMAGED
		step.inputs.append(tensors.get(name))
	if step.input(0) == null or step.input(0).size() < 1 or tensors.has(node.outputs[0]):
		return _OnnxFile.DAMAGED
	var problem := step.prepare()
	if problem:
		return "the addon cannot run its %s with %s" % [node.op, problem]
	tensors[node.outputs[0]] = step.output
	if step.output.constant or step.has_constants_from(0):
		step.run()
		step.output.constant = true
	else:
		_steps[node.outputs[0]] = step
	return ""
