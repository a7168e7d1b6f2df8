extends RefCounted
## A policy's file, loaded and ready to run. docs/policies.md describes its metadata.

const _Graph := preload("graph.gd")
const _OldPolicy := preload("old_policy.gd")
const _OnnxFile := preload("onnx_file.gd")
const _Space := preload("../spaces/space.gd")
const _Spaces := preload("../spaces/spaces.gd")
const _Tensor := preload("tensor.gd")

const FORMAT := 1
## The file ends with this many hex digits of the SHA-256 of all bytes before them.
const CHECKSUM_SIZE := 64

## Why it cannot play, as the end of a sentence.
var error := ""
## Whether it is a file of Godot RL Agents, which can be read only with an agent's spaces.
var is_old := false
## The action repeat that it was trained with, or 0 to use the scene's.
var action_repeat := 0
var reaction_delay := 0
var graph: _Graph
## The metadata of each observation and each action, by key.
var observations := {}
var actions := {}
var memory := {}
## How it draws actions, if it has no logits or spread to draw from.
var exploration := {}
## The description of its game, if that has no agent of its own.
var bot := {}


func _init(bytes: PackedByteArray, spaces: _Spaces = null) -> void:
	var file := _OnnxFile.new(bytes)
	error = file.error if file.error else _Graph.unsupported(file)
	is_old = error.is_empty() and _OldPolicy.recognises(file)
	if is_old and spaces == null:
		error = "it is from Godot RL Agents, so only a controller can play it"
	elif is_old:
		error = _OldPolicy.adapt(file, spaces)
	if error.is_empty():
		error = _read_metadata(file.metadata)
	if error.is_empty() and file.metadata.has("sha256") and file.metadata.sha256 != _sha256(bytes):
		error = "it is damaged, and does not match its checksum"
	if error.is_empty():
		error = _build_graph(file)


## Returns the sizes of the outputs that best actions, or drawn ones, are made from, by name.
func outputs(sample: bool) -> Dictionary:
	var sizes := {}
	for entry: Dictionary in actions.values():
		var space: _Space = _Space.from_description(entry)
		if space.choices > 0:
			sizes[str(entry.get("logits", entry.get("scores")))] = space.choices
		elif sample and entry.has("mean"):
			sizes.merge({str(entry.mean): space.width, str(entry.get("std")): space.width})
		else:
			sizes[str(entry.get("output"))] = space.width
	if memory:
		sizes[str(memory.get("output"))] = memory.size
	return sizes


func _read_metadata(metadata: Dictionary) -> String:
	if not metadata.has_all(["gdrl_format", "action_repeat", "observations", "actions"]):
		return "it is cut short, or was not written by gdrl export"
	if metadata.gdrl_format.to_int() > FORMAT:
		return "a newer gdrl wrote it. Update the addon: gdrl addon install"
	action_repeat = maxi(0, metadata.action_repeat.to_int())
	reaction_delay = maxi(0, metadata.get("reaction_delay", "0").to_int())
	observations = _by_key(metadata.observations)
	actions = _by_key(metadata.actions)
	var entry: Variant = _parse(metadata.get("memory", "{}"))
	memory = entry if entry is Dictionary else {"input": null}
	entry = _parse(metadata.get("exploration", "{}"))
	exploration = entry if entry is Dictionary else {}
	entry = _parse(metadata.get("bot", "{}"))
	bot = entry if entry is Dictionary else {}
	return "" if observations and actions else _OnnxFile.DAMAGED


## Also checks that the graph's ends have the sizes that the metadata promises.
func _build_graph(file: _OnnxFile) -> String:
	var inputs := {}
	for entry: Dictionary in observations.values():
		inputs[str(entry.get("input"))] = _Space.from_description(entry).width
	if memory:
		memory["size"] = _Tensor.new(file.inputs.get(memory.get("input"), [])).size()
		inputs[str(memory.get("input"))] = memory.size
	if inputs.size() != file.inputs.size() or not file.inputs.has_all(inputs.keys()):
		return _OnnxFile.DAMAGED
	var sizes := outputs(false).merged(outputs(true))
	graph = _Graph.new(file, sizes.keys())
	if graph.error:
		return graph.error
	sizes.merge(inputs)
	var fits := func(name: String) -> bool: return graph.tensors[name].size() == sizes[name]
	return "" if sizes.keys().all(fits) else _OnnxFile.DAMAGED


static func _sha256(bytes: PackedByteArray) -> String:
	var hashing := HashingContext.new()
	hashing.start(HashingContext.HASH_SHA256)
	hashing.update(bytes.slice(0, -CHECKSUM_SIZE))
	return hashing.finish().hex_encode()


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
