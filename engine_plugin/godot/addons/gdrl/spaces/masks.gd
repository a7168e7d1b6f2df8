extends RefCounted
## Collects and checks several agents' action masks, as a byte for each choice of each discrete key.

const _Space := preload("space.gd")

var columns: Array[PackedByteArray] = []
## What the last rejected mask did wrong. It has a {step} to fill in.
var error := ""

var _spaces: Array[_Space] = []


## Whether a mask allows an action that was chosen earlier.
static func allows(mask: Variant, action: Dictionary) -> bool:
	for key: Variant in mask if mask is Dictionary else {}:
		var choice: Variant = action.get(key)
		if choice is int and typeof(mask[key]) >= TYPE_ARRAY and choice < len(mask[key]):
			if not mask[key][choice]:
				return false
	return true


func _init(actions: Array[_Space]) -> void:
	_spaces.assign(actions.filter(func(space: _Space) -> bool: return space.choices > 0))
	columns.resize(_spaces.size())


## Adds one agent's mask, or returns false if it is not valid. A key that is left out allows every
## choice.
func add(given: Variant) -> bool:
	var unused: Dictionary = given.duplicate() if given is Dictionary else {"": null}
	for index in _spaces.size():
		var space := _spaces[index]
		var mask: Variant = unused.get(space.key, range(1, space.choices + 1))
		unused.erase(space.key)
		if typeof(mask) < TYPE_ARRAY or mask.size() != space.choices:
			error = 'sent the mask %s for action "%s" at step {step}.\n' % [mask, space.key]
			error += "It needs %d bools." % space.choices
			return false
		var start := columns[index].size()
		for allowed: Variant in mask:
			columns[index].append(1 if allowed else 0)
		if columns[index].find(1, start) < 0:
			error = 'sent a mask for action "%s" that allows nothing, at step {step}.\n' % space.key
			error += "End the episode instead, or add a choice that passes."
			return false
	if unused:
		error = 'sent a mask for "%s" at step {step}.\n' % unused.keys()[0]
		error += "get_action_mask() must return a Dictionary with keys of discrete actions."
	return unused.is_empty()


func by_key() -> Dictionary:
	var result := {}
	for index in _spaces.size():
		result[_spaces[index].key] = columns[index]
	return result
