extends RefCounted
## Turns the observations of agents with given spaces into actions, with a policy's file.

const _Operator := preload("operator.gd")
const _PolicyFile := preload("policy_file.gd")
const _Space := preload("../core/space.gd")
const _Spaces := preload("../core/spaces.gd")
const _Tensor := preload("tensor.gd")

## Why it cannot play, as the end of a sentence.
var error := ""
var file: _PolicyFile
var rng := RandomNumberGenerator.new()

var _sample: bool
var _spaces: _Spaces
var _steps: Array[_Operator]
var _tensors: Dictionary
var _inputs: Array[_Tensor] = []
## The metadata of each of the agent's actions, in the agent's order.
var _actions: Array[Dictionary] = []


func _init(loaded: _PolicyFile, spaces: _Spaces, sample: bool) -> void:
	file = loaded
	_sample = sample
	_spaces = spaces
	error = file.error
	if error:
		return
	var changes := _differences("observation", file.observations, spaces.observations)
	changes += _differences("action", file.actions, spaces.actions)
	if changes:
		error = "it was trained for other spaces: " + "; ".join(changes)
		return
	_steps = file.graph.steps_for(file.outputs(sample).keys())
	_tensors = file.graph.tensors
	for space in spaces.observations:
		_inputs.append(_tensors[str(file.observations[space.key].input)])
	for space in spaces.actions:
		_actions.append(file.actions[space.key])


func empty_memory() -> PackedFloat32Array:
	var memory := PackedFloat32Array()
	memory.resize(file.memory.get("size", 0))
	return memory


## Returns one agent's action, and updates its recurrent [param memory]. [param observation] has an
## array for each of the agent's keys. [param randomness] is the chance of a random action instead.
func decide(
	observation: Array, memory: PackedFloat32Array, masks: Dictionary = {}, randomness: float = 0.0
) -> Dictionary:
	for index in _inputs.size():
		var values: Variant = observation[index]
		_inputs[index].data = Array(values) if values is PackedByteArray else values
	if memory:
		_tensors[file.memory.input].data = memory.duplicate()
	for step in _steps:
		step.run()
	if memory:
		memory.clear()
		memory.append_array(_tensors[file.memory.output].data)
	var is_random := randomness > 0.0 and rng.randf() <= randomness
	var action := {}
	for index in _actions.size():
		var space := _spaces.actions[index]
		var entry := _actions[index]
		if is_random:
			action[space.key] = _random_value(space, masks.get(space.key, PackedByteArray()))
		elif space.choices > 0:
			action[space.key] = _choose(entry, masks.get(space.key, PackedByteArray()))
		elif _sample and entry.has("mean"):
			action[space.key] = _sample_values(entry, space)
		else:
			action[space.key] = Array(_tensors[entry.output].data)
	return action


## Returns the last decision's logits or values for each choice, by key.
func scores() -> Dictionary:
	var by_key := {}
	for entry in _actions:
		if entry.has("logits") or entry.has("scores"):
			by_key[entry.key] = Array(_tensors[entry.get("logits", entry.get("scores"))].data)
	return by_key


func has_logits() -> bool:
	return _actions.any(func(entry: Dictionary) -> bool: return entry.has("logits"))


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
	var logits := Array(_tensors[entry.get("logits", entry.get("scores"))].data)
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
	var means: PackedFloat32Array = _tensors[entry.mean].data
	var stds: PackedFloat32Array = _tensors[entry.std].data
	var values := []
	for index in means.size():
		var drawn := rng.randfn(means[index], stds[index])
		drawn = tanh(drawn) if entry.get("squash") == "tanh" else clampf(drawn, -1.0, 1.0)
		var bounds := space.bounds_at(index)
		values.append(remap(drawn, -1.0, 1.0, bounds.x, bounds.y))
	return values


func _random_value(space: _Space, mask: PackedByteArray) -> Variant:
	if space.choices > 0:
		return rng.rand_weighted(Array(mask)) if mask else rng.randi_range(0, space.choices - 1)
	var values := []
	for index in space.width:
		var bounds := space.bounds_at(index)
		values.append(rng.randf_range(bounds.x, bounds.y))
	return values
