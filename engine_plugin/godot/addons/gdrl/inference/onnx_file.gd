extends RefCounted
## Parses an .onnx file into nodes, constants and metadata. The numbers in this script are the field
## numbers of onnx.proto.

enum DataType { FLOAT = 1, UINT8 = 2, INT32 = 6, INT64 = 7, BOOL = 9 }

const _Protobuf := preload("protobuf.gd")
const _Tensor := preload("tensor.gd")

const MAX_BYTES := 64 << 20
const DAMAGED := "it is damaged, or is not an ONNX file"

## Why the file cannot be used, as the end of a sentence.
var error := ""
var metadata := {}
## Shapes by name, with 1 for the batch size.
var inputs := {}
var constants := {}
## Each has an "op", "inputs", "outputs" and "attributes".
var nodes: Array[Dictionary] = []

var _read := _Protobuf.new()


func _init(bytes: PackedByteArray) -> void:
	if bytes.size() > MAX_BYTES:
		error = "it is larger than %d MB" % (MAX_BYTES >> 20)
		return
	var model := _read.fields(bytes)
	for entry: Dictionary in model.get(14, []).map(_read.fields):
		metadata[_read.text(entry, 1)] = _read.text(entry, 2)
	var graph := _read.child(model, 7)
	for entry: Dictionary in graph.get(5, []).map(_read.fields):
		constants[_read.text(entry, 8)] = _tensor(entry)
	for entry: Dictionary in graph.get(11, []).map(_read.fields):
		if not constants.has(_read.text(entry, 1)):
			inputs[_read.text(entry, 1)] = _shape(entry)
	for node: Dictionary in graph.get(1, []).map(_read.fields).map(_node):
		if node.op == "Constant" and node.outputs and node.attributes.get("value") is _Tensor:
			constants[node.outputs[0]] = node.attributes.value
		else:
			nodes.append(node)
	if _read.damaged or nodes.is_empty():
		error = DAMAGED


func _shape(value_info: Dictionary) -> Array:
	var shape := _read.child(_read.child(_read.child(value_info, 2), 1), 2)
	var length_of := func(axis: Dictionary) -> int: return maxi(1, _read.integer(axis, 1))
	return shape.get(1, []).map(_read.fields).map(length_of)


func _node(entry: Dictionary) -> Dictionary:
	var attributes := {}
	for attribute: Dictionary in entry.get(5, []).map(_read.fields):
		attributes[_read.text(attribute, 1)] = _attribute(attribute)
	var domain := _read.text(entry, 7)
	return {
		"op": ("" if domain in ["", "ai.onnx"] else domain + ".") + _read.text(entry, 4),
		"inputs": _read.texts(entry, 1),
		"outputs": _read.texts(entry, 2),
		"attributes": attributes,
	}


func _attribute(entry: Dictionary) -> Variant:
	match _read.integer(entry, 20):
		1:
			var values := _read.floats(_read.bytes(entry, 2))
			return values[0] if values else 0.0
		2:
			return _read.integer(entry, 3)
		3:
			return _read.text(entry, 4)
		4:
			return _tensor(_read.child(entry, 5))
		7:
			return _read.integers(entry, 8)
	return null


func _tensor(entry: Dictionary) -> _Tensor:
	var tensor := _Tensor.new(_read.integers(entry, 1))
	tensor.constant = true
	var raw := _read.bytes(entry, 9)
	var whole: Array = _read.integers(entry, 5) + _read.integers(entry, 7)
	match _read.integer(entry, 2):
		DataType.FLOAT:
			tensor.data = _read.floats(raw + _read.bytes(entry, 4))
		DataType.INT64:
			whole += Array(raw.to_int64_array()) if raw.size() % 8 == 0 else []
		DataType.INT32:
			whole += Array(raw.to_int32_array()) if raw.size() % 4 == 0 else []
		DataType.UINT8, DataType.BOOL:
			whole += Array(raw)
		var type:
			error = "it holds numbers of ONNX type %d, and only float32 and integers run" % type
	tensor.data.append_array(whole)
	if entry.has(13):
		error = "its weights are in another file"
	elif tensor.data.size() != tensor.size() and error.is_empty():
		error = DAMAGED
	return tensor
