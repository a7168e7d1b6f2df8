extends RefCounted
## Reads a controller's observation and action spaces, from its declarations or its first
## observation.

const _Branches := preload("branches.gd")
const _ControllerCalls := preload("../common/controller_calls.gd")
const _Space := preload("space.gd")
const _Numbers := preload("numbers.gd")
const _Pictures := preload("pictures.gd")

## The observation spaces as the policy sees them, with any frames stacked.
var observations: Array[_Space] = []
## The observation spaces as get_obs() gives them.
var unstacked: Array[_Space] = []
var frames := 1
var actions: Array[_Space] = []
## For each discrete action that has several branches, their number.
var branches := {}
## False if the keys were inferred, so that a key which appears later is a mistake.
var declared := false
## What is wrong with the declarations, as the end of a sentence about the agent.
var error := ""


## [param extra_actions] are declared like the controller's own, and come before them.
func _init(controller: Node = null, extra_actions: Dictionary = {}) -> void:
	if controller != null:
		_read_controller(controller, extra_actions)


## Notes which renderers have drawn the pictures.
func note_renderers(renderers: Dictionary) -> void:
	for space in unstacked + observations:
		if space.is_picture:
			space.renderers = renderers


## Takes the spaces from a policy's metadata. False unless its observations stack that many frames.
func read_descriptions(observed: Dictionary, acted: Dictionary, stacked: int) -> bool:
	frames = stacked
	declared = true
	actions.assign(acted.values().map(_Space.from_description))
	observations.assign(observed.values().map(_Space.from_description))
	unstacked.assign(observed.values().map(_Space.from_description))
	for space in unstacked:
		if space.choices == 0 and frames != 1:
			if space.shape.size() < 2 or space.shape[0] != frames:
				return false
			space.set_shape(space.shape.slice(1))
		if space.is_picture and space.shape.size() != 3:
			return false
	return true


## Whether agents with these spaces and [param other] can share a policy.
func matches(other: RefCounted) -> bool:
	return _by_key() == other._by_key()


## Notes what one more player presses. [param names] has a list for each key of its input_actions.
func add_player(names: Dictionary) -> void:
	var pressing := actions.filter(func(space: _Space) -> bool: return names.has(space.key))
	# No two players have a name in common, so one entry tells whether this one is known.
	if pressing and names[pressing[0].key] not in pressing[0].inputs:
		for space: _Space in pressing:
			space.inputs.append(names[space.key])


## Whether [param other] also presses the same input actions with each key.
func presses_like(other: RefCounted) -> bool:
	var names_of := func(space: _Space) -> Array: return space.inputs
	return actions.map(names_of) == other.actions.map(names_of)


func describe() -> Dictionary:
	var describe_one := func(space: _Space) -> Dictionary: return space.describe()
	return {"observations": observations.map(describe_one), "actions": actions.map(describe_one)}


func summary() -> String:
	var summarise := func(space: _Space) -> String: return space.summary()
	return (
		"observations %s and actions %s"
		% [", ".join(observations.map(summarise)), ", ".join(actions.map(summarise))]
	)


func _read_controller(controller: Node, extra_actions: Dictionary) -> void:
	var declaration: Variant = controller.get_obs_space()
	declared = declaration is Dictionary and not declaration.is_empty()
	var reward: float = controller.reward
	var result := _ControllerCalls.result_of(controller, "get_obs")
	controller.reward = reward  # This call is no part of a step.
	if result.is_empty():
		error = _ControllerCalls.problem_with("get_obs")
	var seen: Variant = result.pop_back()
	if declared:
		for key: Variant in declaration:
			unstacked.append(_declare(str(key), declaration[key], false))
	else:
		_infer(seen)
	frames = maxi(1, controller.frame_stack)
	for space in unstacked:
		var picture := _Pictures.shape_of(
			seen.get(space.key) if seen is Dictionary else null, space.shape
		)
		if picture:
			space.become_picture(picture)
		observations.append(space.stacked(frames) if frames > 1 else space)
	var offered: Variant = controller.get_action_space()
	if offered is Dictionary:
		offered = extra_actions.merged(offered)
		for key: Variant in offered:
			_add_action(str(key), offered[key])
	if actions.is_empty():
		_set_error(
			(
				"has no actions.\nSet input_actions, or have get_action_space() return a Dictionary such as "
				+ '{"move": {"size": 2, "action_type": "continuous"}}.'
			)
		)


func _by_key() -> Array[Dictionary]:
	var result: Array[Dictionary] = [{}, {}]
	for space in observations:
		result[0][space.key] = space.describe_values()
	for space in actions:
		result[1][space.key] = space.describe_values()
	return result


func _infer(observation: Variant) -> void:
	if observation is not Dictionary or observation.is_empty():
		_set_error(
			'observes nothing.\nAdd sensors under it, or a get_obs() that returns {"obs": [0.5, 1]}.'
		)
		return
	for key: Variant in observation:
		var values := PackedFloat32Array()
		# A picture gets its shape later.
		var problem := _Numbers.flatten(
			0 if observation[key] is Image else observation[key], values
		)
		if not problem.is_empty():
			_set_error(
				(
					(
						'sent %s for observation "%s" at index %d, at step 0.\n'
						+ "get_obs() must return numbers, bools, vectors or an Image."
					)
					% [problem, key, values.size()]
				)
			)
		elif values.is_empty():
			_set_error('sent no values for observation "%s".\nFill it or leave it out.' % key)
		var space := _Space.new()
		space.key = str(key)
		space.set_shape([values.size()])
		unstacked.append(space)


func _add_action(key: String, entry: Variant) -> void:
	var is_discrete: bool = entry is Dictionary and str(entry.get("action_type")) == "discrete"
	var sizes: Array = _sizes(entry.get("size")) if is_discrete else []
	if sizes.size() < 2:
		actions.append(_declare(key, entry, true))
		return
	branches[key] = sizes.size()
	for branch in sizes.size():
		var own := {"size": sizes[branch], "action_type": "discrete"}
		actions.append(_declare(_Branches.key_of(key, branch), own, true))


func _declare(key: String, entry: Variant, is_action: bool) -> _Space:
	var space := _Space.new()
	space.key = key
	var field := "action_type" if is_action else "space"
	var box := "continuous" if is_action else "box"
	var what := '%s "%s"' % ["action" if is_action else "observation", key]
	var kind: String = (
		str(entry.get(field, "" if is_action else box)) if entry is Dictionary else ""
	)
	var sizes := _sizes(entry.get("size")) if entry is Dictionary else ([] as Array[int])
	var flat := is_action or kind == "discrete"
	if kind not in [box, "discrete"] or sizes.is_empty() or (flat and sizes.size() > 1):
		_set_error(
			(
				'declares %s as %s.\nIt needs a "size" of 1 or more, and "%s": "%s" or "discrete".'
				% [what, entry, field, box]
			)
		)
	elif kind == "discrete":
		space.choices = sizes[0]
	else:
		space.set_shape(sizes)
		space.low = _bound(entry.get("low", -1.0 if is_action else -INF), space.width, what)
		space.high = _bound(entry.get("high", 1.0 if is_action else INF), space.width, what)
	return space


func _sizes(size: Variant) -> Array[int]:
	var numbers := PackedFloat32Array()
	var sizes: Array[int] = []
	if _Numbers.flatten(size, numbers).is_empty():
		for number in numbers:
			if not is_finite(number) or number < 1.0 or number != floorf(number):
				return []
			sizes.append(int(number))
	return sizes


func _bound(bound: Variant, width: int, what: String) -> Variant:
	var numbers := PackedFloat32Array()
	if not _Numbers.flatten(bound, numbers).is_empty() or numbers.size() not in [1, width]:
		_set_error("declares the bound %s for %s.\nGive one number, or %d." % [bound, what, width])
		return 0.0
	return numbers[0] if numbers.size() == 1 else Array(numbers)


func _set_error(problem: String) -> void:
	if error.is_empty():
		error = problem
