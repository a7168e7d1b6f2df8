extends RefCounted
## Turns the observations of agents with given spaces into actions, with a policy's file.

const _Exploration := preload("exploration.gd")
const _InputOrder := preload("input_order.gd")
const _Observations := preload("../spaces/observations.gd")
const _Operator := preload("operator.gd")
const _PolicyFile := preload("policy_file.gd")
const _Space := preload("../spaces/space.gd")
const _Spaces := preload("../spaces/spaces.gd")
const _Tensor := preload("tensor.gd")

## Why it cannot play, as the end of a sentence.
var error := ""
var file: _PolicyFile
var spaces: _Spaces
## Collects an observation in the form that [method decide] takes.
var observed: _Observations

var _rng := RandomNumberGenerator.new()
var _sample: bool
var _steps: Array[_Operator]
var _tensors: Dictionary
var _inputs: Array[_Tensor] = []
## The metadata of each of the agent's actions, in the agent's order.
var _actions: Array[Dictionary] = []
## By key, for a reordered entry of input_actions: the policy's place for each of its names.
var _places: Dictionary


func _init(loaded: _PolicyFile, agent_spaces: _Spaces, sample: bool) -> void:
	file = loaded
	_sample = sample
	spaces = agent_spaces
	observed = _Observations.new(spaces)
	error = file.error
	if error:
		return
	var changes := _differences("observation", file.observations, spaces.observations)
	var order := _InputOrder.new(file.actions, spaces.actions)
	if order.error:
		changes.append(order.error)
	else:
		changes += _differences("action", order.actions, spaces.actions)
	if changes:
		error = "it was trained for other spaces: " + "; ".join(changes)
		return
	_steps = file.graph.steps_for(file.outputs(sample).keys())
	_tensors = file.graph.tensors
	for space in spaces.observations:
		_inputs.append(_tensors[str(file.observations[space.key].input)])
	for space in spaces.actions:
		_actions.append(order.actions[space.key])
	_places = order.places


func set_seed(new_seed: int) -> void:
	_rng.seed = new_seed


func empty_memory() -> PackedFloat32Array:
	var memory := PackedFloat32Array()
	memory.resize(file.memory.get("size", 0))
	return memory


## Returns what draws one episode's actions, or null if nothing has to.
func new_exploration() -> _Exploration:
	return _Exploration.new(file.exploration) if _sample and file.exploration else null


## Returns one agent's action, and updates its recurrent [param memory]. [param observation] has an
## array for each of the agent's keys. [param randomness] is the chance of a random action instead.
func decide(
	observation: Array,
	memory: PackedFloat32Array,
	masks: Dictionary = {},
	randomness: float = 0.0,
	exploration: _Exploration = null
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
	var is_random := randomness > 0.0 and _rng.randf() <= randomness
	var action := {}
	for index in _actions.size():
		var space := spaces.actions[index]
		var entry := _actions[index]
		if is_random:
			var mask: PackedByteArray = masks.get(space.key, PackedByteArray())
			action[space.key] = _Exploration.random_value(space, mask, _rng)
		elif space.choices > 0:
			action[space.key] = _choose(entry, masks.get(space.key, PackedByteArray()))
		elif _sample and entry.has("mean"):
			action[space.key] = _sample_values(entry, space)
		else:
			action[space.key] = Array(_tensors[entry.output].data)
		if _places and space.choices == 0 and _places.has(space.key):
			action[space.key][0] *= -1.0  # The axis has its ends the other way round.
	if exploration != null and not is_random:
		exploration.apply(action, spaces.actions, masks, _rng)
	return action


## Returns the last decision's logits or values for each choice, by key.
func scores() -> Dictionary:
	var by_key := {}
	for entry in _actions:
		if entry.has("logits") or entry.has("scores"):
			by_key[entry.key] = _scores_of(entry)
	return by_key


func has_logits() -> bool:
	return _actions.any(func(entry: Dictionary) -> bool: return entry.has("logits"))


func _differences(noun: String, trained: Dictionary, own: Array[_Space]) -> PackedStringArray:
	var changes := PackedStringArray()
	var unseen := trained.duplicate()
	for space in own:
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


## Returns them in the order of the agent's choices, of which the first presses nothing.
func _scores_of(entry: Dictionary) -> Array:
	var values := Array(_tensors[entry.get("logits", entry.get("scores"))].data)
	if not _places.has(entry.key):
		return values
	return [values[0]] + _places[entry.key].map(func(place: int) -> float: return values[place + 1])


func _choose(entry: Dictionary, mask: PackedByteArray) -> int:
	var logits := _scores_of(entry)
	for index in mask.size():
		if mask[index] == 0:
			logits[index] = -INF
	var largest: float = logits.max()
	if not (_sample and entry.has("logits")):
		return maxi(0, logits.find(largest))
	var weights := PackedFloat32Array()
	for logit: float in logits:
		weights.append(exp(logit - largest))
	return _rng.rand_weighted(weights)


func _sample_values(entry: Dictionary, space: _Space) -> Array:
	var means: PackedFloat32Array = _tensors[entry.mean].data
	var stds: PackedFloat32Array = _tensors[entry.std].data
	var values := []
	for index in means.size():
		var drawn := _rng.randfn(means[index], stds[index])
		drawn = tanh(drawn) if entry.get("squash") == "tanh" else clampf(drawn, -1.0, 1.0)
		var bounds := space.bounds_at(index)
		values.append(remap(drawn, -1.0, 1.0, bounds.x, bounds.y))
	return values
