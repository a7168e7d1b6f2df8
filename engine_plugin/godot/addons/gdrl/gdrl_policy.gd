class_name GdrlPolicy
extends RefCounted
## Runs a trained policy from a script, with no controller and no [Sync].
##
## [codeblock]
## var policy := GdrlPolicy.new("res://policy.onnx")
## var action := policy.decide({"obs": [speed, position]})
## [/codeblock]
## Make one for each agent. The file is loaded only once.

const _Masks := preload("spaces/masks.gd")
const _Policy := preload("inference/policy.gd")
const _PolicyCache := preload("inference/policy_cache.gd")
const _Spaces := preload("spaces/spaces.gd")

## Why the file could not be loaded, or why the last decision failed. Otherwise it is empty.
var error := ""
## The physics ticks from one decision to the next that it was trained with. 0 if it does not say.
var action_repeat := 0
## The share of decisions that are random, from 0 to 1.
var randomness := 0.0

var _path: String
var _policy: _Policy
var _spaces := _Spaces.new()
var _memory: PackedFloat32Array
var _frame_history := []
var _step := 0


## [param frame_stack] is that of the controller that was trained.
func _init(path: String, frame_stack: int = 1) -> void:
	_path = path
	var file := _PolicyCache.load_file(path)
	if file == null:
		_fail(_PolicyCache.MISSING % path)
	elif file.error:
		_fail("The policy %s cannot play: %s." % [path, file.error])
	elif not _spaces.read_descriptions(file.observations, file.actions, frame_stack):
		_fail("The policy %s was not trained with a frame_stack of %d." % [path, frame_stack])
	else:
		_policy = _Policy.new(file, _spaces, false)
		action_repeat = file.action_repeat
		reset()


## Takes what [code]get_obs()[/code] and [code]get_action_mask()[/code] would return, and returns
## the best action by key. It returns an empty Dictionary if there is an [member error].
func decide(observation: Dictionary, mask: Dictionary = {}) -> Dictionary:
	if _policy == null:
		return {}
	var observed := _policy.observed
	observed.clear()
	var masks := _Masks.new(_spaces.actions)
	if not observed.add(observation, _frame_history) or not masks.add(mask):
		var problem := observed.error if observed.error else masks.error
		_fail("A caller of the policy %s %s" % [_path, problem.format({"step": _step})])
		return {}
	error = ""
	_step += 1
	return _policy.decide(observed.columns, _memory, masks.by_key(), randomness)


## Forgets the episode so far. Only a recurrent policy, or one that stacks frames, needs this.
func reset() -> void:
	_memory = _policy.empty_memory() if _policy != null else PackedFloat32Array()
	_frame_history = []
	_step = 0


func _fail(message: String) -> void:
	if message != error:
		push_error("gdrl: " + message)
	error = message
