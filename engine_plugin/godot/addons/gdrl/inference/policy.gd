extends RefCounted
## Loads a policy that gdrl exported, and turns observations into actions with it. docs/policies.md
## describes its metadata.

const _Graph := preload("graph.gd")
const _OldPolicy := preload("old_policy.gd")
const _OnnxFile := preload("onnx_file.gd")
const _Space := preload("../core/space.gd")
const _Spaces := preload("../core/spaces.gd")
const _Tensor := preload("tensor.gd")

const FORMAT := 1

## Why it cannot play, as the end of a sentence.
var error := ""
## The action repeat that it was trained with, or 0 to use the scene's.
var action_repeat := 0
var rng := RandomNumberGenerator.new()

var _graph: _Graph
var _sample: bool
var _spaces: _Spaces
var _inputs: Array[_Tensor] = []
## The metadata of each of the agent's actions, in the agent's order.
var _actions: Array[Dictionary] = []
var _memory := {}


## Returns the bytes of a policy's file, or none if it is missing. It reads no more than it takes to
## tell that a file is too large.
static func read(path: String) -> PackedByteArray:
	var file := FileAccess.open(path, FileAccess.READ)
	if file != null:
		return file.get_buffer(mini(file.get_length(), _OnnxFile.MAX_BYTES + 1))
	# An exported game has only the imported resource.
	var bytes: Variant = load(path).get("bytes") if ResourceLoader.exists(path) else null
	return bytes if bytes is PackedByteArray else PackedByteArray()


func _init(bytes: PackedByteArray, spaces: _Spaces, sample: bool) -> void:
	_sample = sample
	_spaces = spaces
	var file := _OnnxFile.new(bytes)
	error = file.error if file.error else _Graph.unsupported(file)
	if error.is_empty() and _OldPolicy.recognises(file):
		error = _OldPolicy.adapt(file, spaces)
	if error.is_empty():
		error = _load(file)


func empty_memory() -> PackedFloat32Array:
	var memory := PackedFloat32Array()
	memory.resize(_graph.tensors[_memory.input].size() if _memory else 0)
	return memory


## Returns one agent's action, and updates its recurrent [param memory]. [param observation] has an
## array for each of the agent's keys.
func decide(observation: Array, memory: PackedFloat32Array, masks: Dictionary = {}) -> Dictionary:
	for index in _inputs.size():
		var values: Variant = observation[index]
		_inputs[index].data = Array(values) if values is PackedByteArray else values
	if _memory:
		_graph.tensors[_memory.input].data = memory.duplicate()
	_graph.run()
	if _memory:
		memory.clear()
		memory.append_array(_graph.tensors[_memory.output].data)
	var action := {}
	for index in _actions.size():
		var space := _spaces.actions[index]
		var entry := _actions[index]
		if space.choices > 0:
			action[space.key] = _choose(entry, masks.get(space.key, PackedByteArray()))
		elif _sample and entry.has("mean"):
			action[space.key] = _sample_values(entry, space)
		else:
			action[space.key] = Array(_graph.tensors[entry.output].data)
	return action


func _load(file: _OnnxFile) -> String:
	var metadata := file.metadata
	if not metadata.has_all(["gdrl_format", "action_repeat", "observations", "actions"]):
		return "it is cut short, or was not written by gdrl export"
	if metadata.gdrl_format.to_int() > FORMAT:
		return "a newer gdrl wrote it. Update the addon: gdrl addon install"
	action_repeat = maxi(0, metadata.action_repeat.to_int())
	var observations := _by_key(metadata.observations)
	var actions := _by_key(metadata.actions)
	if observations.is_empty() or actions.is_empty():
		return _OnnxFile.DAMAGED
	var changes := _differences("observation", observations, _spaces.observations)
	changes += _differences("action", actions, _spaces.actions)
	if changes:
		return "it was trained for other spaces: " + "; ".join(changes)
	for space in _spaces.actions:
		_actions.append(actions[space.key])
	var memory: Variant = _parse(metadata.get("memory", "{}"))
	_memory = memory if memory is Dictionary else {"input": null}
	return _connect(file, observations)


## Builds the graph, and checks that its ends have the sizes that the metadata promises.
func _connect(file: _OnnxFile, observations: Dictionary) -> String:
	var input_sizes := {}
	for space in _spaces.observations:
		input_sizes[str(observations[space.key].get("input"))] = space.width
	var output_sizes := {}
	for index in _actions.size():
		var entry := _actions[index]
		var space := _spaces.actions[index]
		if space.choices > 0:
			output_sizes[str(entry.get("logits", entry.get("scores")))] = space.choices
		elif _sample and entry.has("mean"):
			output_sizes.merge({str(entry.mean): space.width, str(entry.get("std")): space.width})
		else:
			output_sizes[str(entry.get("output"))] = space.width
	if _memory:
		var size := _Tensor.new(file.inputs.get(_memory.get("input"), [])).size()
		input_sizes[str(_memory.get("input"))] = size
		output_sizes[str(_memory.get("output"))] = size
	if input_sizes.size() != file.inputs.size() or not file.inputs.has_all(input_sizes.keys()):
		return _OnnxFile.DAMAGED
	_graph = _Graph.new(file, output_sizes.keys())
	if _graph.error:
		return _graph.error
	var ends := input_sizes.merged(output_sizes)
	if ends.keys().any(
		func(name: String) -> bool: return _graph.tensors[name].size() != ends[name]
	):
		return _OnnxFile.DAMAGED
	for space in _spaces.observations:
		_inputs.append(_graph.tensors[observations[space.key].input])
	return ""


func _differences(noun: String, trained: Dictionary, spaces: Array[_Space]) -> PackedStringArray:
	var changes := PackedStringArray()
	var unseen := trained.duplicate()
	for space in spaces:
		unseen.erase(space.key)
		if not trained.has(space.key):
			changes.append("the agent's %s %s is new" % [noun, space.summary()])
			continue
		var before: _Space = _Space.from_description(trained[space.key])
		if before.summary() != space.summary():
			changes.append("%s %s is now %s" % [noun, before.summary(), space.summary()])
		elif noun == "action" and space.choices == 0 and not before.has_bounds_of(space):
			changes.append("%s %s has other bounds" % [noun, space.summary()])
	for key: String in unseen:
		changes.append('the agent lacks the %s "%s"' % [noun, key])
	return changes


func _choose(entry: Dictionary, mask: PackedByteArray) -> int:
	var logits := Array(_graph.tensors[entry.get("logits", entry.get("scores"))].data)
	for index in mask.size():
		if mask[index] == 0:
			logits[index] = -INF
	var largest: float = logits.max()
	if not (_sample and entry.has("logits")):
		return maxi(0, logits.find(largest))
	var weights := PackedFloat32Array()
	for logit: float in logits:
		weights.append(exp(logit - largest))
	return rng.rand_weighted(weights)


func _sample_values(entry: Dictionary, space: _Space) -> Array:
	var means: PackedFloat32Array = _graph.tensors[entry.mean].data
	var stds: PackedFloat32Array = _graph.tensors[entry.std].data
	var values := []
	for index in means.size():
		var drawn := rng.randfn(means[index], stds[index])
		drawn = tanh(drawn) if entry.get("squash") == "tanh" else clampf(drawn, -1.0, 1.0)
		var bounds := space.bounds_at(index)
		values.append(remap(drawn, -1.0, 1.0, bounds.x, bounds.y))
	return values


static func _by_key(json: String) -> Dictionary:
	var entries: Variant = _parse(json)
	var result := {}
	for entry: Variant in entries if entries is Array else []:
		if entry is Dictionary:
			result[str(entry.get("key"))] = entry
	return result


static func _parse(json: String) -> Variant:
	var parser := JSON.new()
	return parser.data if parser.parse(json) == OK else null
