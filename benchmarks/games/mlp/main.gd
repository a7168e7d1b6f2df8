extends Node
## Times one decision of policy.onnx, by the addon and by typed scalar loops over the same weights.
## sets.onnx takes the same observation as a set of things.

const OnnxFile := preload("res://addons/gdrl/inference/onnx_file.gd")
const Policy := preload("res://addons/gdrl/inference/policy.gd")
const PolicyCache := preload("res://addons/gdrl/inference/policy_cache.gd")
const Spaces := preload("res://addons/gdrl/spaces/spaces.gd")
const TURNS := 50

var _weights: Array[PackedFloat32Array] = []
var _biases: Array[PackedFloat32Array] = []
var _mean: PackedFloat32Array
var _scale: PackedFloat32Array


func _ready() -> void:
	_take_weights(OnnxFile.new(PolicyCache.read("res://policy.onnx")))
	var agent: Node = load("res://agent.gd").new()
	var policy := Policy.new(PolicyCache.load_file("res://policy.onnx"), Spaces.new(agent), false)
	var sets := Policy.new(PolicyCache.load_file("res://sets.onnx"), Spaces.new(agent), false)
	var observation: Array[PackedFloat32Array] = [PackedFloat32Array(agent.get_obs().obs)]
	var memory := policy.empty_memory()
	var ways := {
		"addon": func() -> float: return policy.decide(observation, memory).move[0],
		"sets": func() -> float: return sets.decide(observation, memory).move[0],
		"scalar": func() -> float: return _scalar(observation[0])[0],
	}
	print("difference ", absf(ways.addon.call() - ways.scalar.call()))
	var times := {"addon": [], "sets": [], "scalar": []}
	for turn in TURNS:
		for way: String in ways:
			var began := Time.get_ticks_usec()
			for repeat in 20:
				ways[way].call()
			times[way].append((Time.get_ticks_usec() - began) / 20.0)
	for way: String in ways:
		times[way].sort()
		print(way, " ", times[way][TURNS >> 1])
	agent.free()
	get_tree().quit()


func _take_weights(file: OnnxFile) -> void:
	_mean = file.constants[file.nodes[0].inputs[1]].data
	_scale = file.constants[file.nodes[1].inputs[1]].data
	for node in file.nodes:
		# The layer that gives the spread of drawn actions has no weights.
		if node.op == "Gemm" and file.constants[node.inputs[1]].data[0] != 0.0:
			_weights.append(file.constants[node.inputs[1]].data)
			_biases.append(file.constants[node.inputs[2]].data)


func _scalar(observation: PackedFloat32Array) -> PackedFloat32Array:
	var values := observation.duplicate()
	for index in values.size():
		values[index] = clampf((values[index] - _mean[index]) * _scale[index], -10.0, 10.0)
	for layer in _weights.size():
		var weights := _weights[layer]
		var sums := _biases[layer].duplicate()
		var at := 0
		for row in sums.size():
			var sum := sums[row]
			for value in values:
				sum += weights[at] * value
				at += 1
			var is_hidden := layer < _weights.size() - 1
			sums[row] = sum / (1.0 + exp(-sum)) if is_hidden else clampf(sum, -1.0, 1.0)
		values = sums
	return values
