extends RefCounted
## Finds chains of ONNX nodes that are quicker as one operator.


## The last node of each chain comes to stand for all of it. The others stay, and may now be unused.
static func fused(nodes: Array[Dictionary]) -> Array[Dictionary]:
	var makers := {}
	var result: Array[Dictionary] = []
	for node in nodes:
		if node.op == "Mul" and node.inputs.size() == 2:
			result.append(_as_swish(node, makers))
		elif node.op == "ReduceSum" and node.inputs.size() == 2:
			result.append(_as_deep_set(node, makers))
		else:
			result.append(node)
		makers[node.outputs[0]] = node
	return result


## ONNX writes SiLU as x times Sigmoid(x).
static func _as_swish(node: Dictionary, makers: Dictionary) -> Dictionary:
	var x: PackedStringArray = node.inputs.slice(0, 1)
	if _inputs_of(node.inputs[1], "Sigmoid", makers) != x:
		return node
	return node.merged({"op": "Swish", "inputs": x}, true)


static func _as_deep_set(node: Dictionary, makers: Dictionary) -> Dictionary:
	var inputs: PackedStringArray = node.inputs.duplicate()
	# A damaged file may have a cycle.
	for _layer in makers.size():
		var rectified := _inputs_of(inputs[0], "Relu", makers)
		var factors := _inputs_of(rectified[0], "MatMul", makers) if rectified else rectified
		if factors.size() != 2:
			break
		inputs[0] = factors[0]
		inputs.insert(2, factors[1])
	return node.merged({"inputs": inputs}, true)


## Returns none, unless that operator made the value.
static func _inputs_of(value: String, op: String, makers: Dictionary) -> PackedStringArray:
	var maker: Dictionary = makers.get(value, {})
	return maker.inputs if maker.get("op") == op else PackedStringArray()
