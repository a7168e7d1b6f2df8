extends RefCounted
## Gives a policy from Godot RL Agents the outputs and metadata of one of gdrl's.
##
## Such a file has one output for all actions. Its width tells how that is laid out.

enum OldOutputLayout { MEANS, MEANS_AND_STDS, ONE_VALUE_FOR_A_BUTTON }

const _Graph := preload("graph.gd")
const _OnnxFile := preload("onnx_file.gd")
const _Space := preload("../spaces/space.gd")
const _Spaces := preload("../spaces/spaces.gd")
const _Tensor := preload("tensor.gd")

const STATE := "state_ins"
const OUTPUT := "output"


static func recognises(file: _OnnxFile) -> bool:
	return file.inputs.has(STATE) and not file.metadata.has("gdrl_format")


## Rewrites the file's graph and metadata. Returns why it cannot play agents with these spaces, or
## "".
static func adapt(file: _OnnxFile, spaces: _Spaces) -> String:
	file.inputs.erase(STATE)
	file.constants[STATE] = _Tensor.of([0.0])
	var graph := _Graph.new(file, [OUTPUT])
	if graph.error:
		return graph.error
	var problem := _name_inputs(file, spaces.observations)
	if problem:
		return problem
	var width: int = graph.tensors[OUTPUT].size()
	for layout: int in OldOutputLayout.values():
		var shares := spaces.actions.map(_share_of.bind(layout))
		if shares.reduce(func(sum: int, share: int) -> int: return sum + share) == width:
			_split_output(file, spaces.actions, shares)
			file.metadata.merge({"gdrl_format": "1", "action_repeat": "0"}, true)
			return ""
	return "its %d outputs do not fit the agent's actions" % width


static func _name_inputs(file: _OnnxFile, observations: Array[_Space]) -> String:
	var unfed := file.inputs.duplicate()
	var entries := []
	for space in observations:
		# It ignores any key that it has no input for.
		var shape: Array = file.inputs.get_or_add(space.key, [1, space.width])
		if _Tensor.new(shape).size() == space.width and not space.is_picture:
			unfed.erase(space.key)
		entries.append(_describe(space, {"input": space.key}))
	for key: String in unfed:
		return 'it needs %d values as the observation "%s"' % [_Tensor.new(unfed[key]).size(), key]
	file.metadata["observations"] = JSON.stringify(entries, "", false, true)
	return ""


static func _share_of(space: _Space, layout: int) -> int:
	if space.choices == 0:
		return space.width * (2 if layout == OldOutputLayout.MEANS_AND_STDS else 1)
	return (
		1
		if space.choices == 2 and layout == OldOutputLayout.ONE_VALUE_FOR_A_BUTTON
		else space.choices
	)


static func _split_output(file: _OnnxFile, actions: Array[_Space], shares: Array) -> void:
	var entries := []
	var start := 0
	file.constants["gdrl/button"] = _Tensor.of([0.0, 1.0])
	for space in actions:
		var share: int = shares[entries.size()]
		var end := start + (share if space.choices > 0 else space.width)
		var limits := {"starts": _list(start), "ends": _list(end), "axes": _list(-1)}
		var own := _add(file, "Slice", [OUTPUT], limits)
		var outputs := {"logits": own}
		if space.choices == 0:
			outputs = {"output": _add(file, "Clip", [own], {"min": -1.0, "max": 1.0})}
		elif share < space.choices:
			outputs = {"scores": _add(file, "Mul", [own, "gdrl/button"], {})}
		entries.append(_describe(space, outputs))
		start += share
	file.metadata["actions"] = JSON.stringify(entries, "", false, true)


static func _describe(space: _Space, names: Dictionary) -> Dictionary:
	var entry := space.describe().merged(names)
	if names.has("input"):
		# JSON has no infinity, and nothing reads an observation's bounds.
		entry.erase("low")
		entry.erase("high")
	return entry


static func _add(
	file: _OnnxFile, op: String, inputs: PackedStringArray, given: Dictionary
) -> String:
	var outputs := PackedStringArray(["gdrl/%d" % file.nodes.size()])
	file.nodes.append({"op": op, "inputs": inputs, "outputs": outputs, "attributes": given})
	return outputs[0]


static func _list(number: int) -> Array[int]:
	return [number]
