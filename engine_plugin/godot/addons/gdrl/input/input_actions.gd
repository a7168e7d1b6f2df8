extends RefCounted
## Turns a controller's input_actions into action spaces, and its decisions into presses.

const _RawInput := preload("raw_input.gd")
const _VirtualDevice := preload("virtual_device.gd")

## Keys go by position, so that agents with different input actions can share a policy. A policy
## also stores the names, by which it finds them again if they have moved.
const KEY := "input_%d"
## Stands for mouse look among the names of what an agent presses.
const MOUSE := &"mouse motion"
const POINTERS: Array[String] = ["pointer_x", "pointer_y"]
const MOST_PLACES := 64
const FORMS := (
	'Each entry is a name, a list of names, {"tap": ["left", "right"]}, {"axis": ["left", "right"]}, '
	+ '{"pointer_x": 12}, {"pointer_y": 8} or {"mouse": 600}.'
)

## What is wrong with the entries, as the end of a sentence about the agent.
var error := ""
## The action spaces, as get_action_space() would declare them.
var spaces := {}
## By key: the actions of which at most one is held. Choice 0 is none.
var choices := {}
## By key: one action for an axis from 0 to 1, or the negative and the positive one.
var axes := {}
## By key: the axis of the view along which it places the mouse, and among how many places.
var pointers := {}
var mouse_key := ""
## Pixels that the mouse moves in one tick, at the most.
var mouse_step := 0.0
## All the actions that the agent can press.
var names: Array[StringName] = []

var _mouse_motion := Vector2.ZERO
var _pointer := Vector2(0.5, 0.5)
## The keys of [member choices] that are let go again after a tick.
var _taps: Array[String] = []
var _tapped_at := -1


func _init(entries: Array) -> void:
	for index in entries.size():
		_add(KEY % index, entries[index])


## Returns the names that each key presses, in order.
func names_by_key() -> Dictionary:
	var by_key := {mouse_key: [str(MOUSE)]} if mouse_key else {}
	for key: String in pointers:
		# As with buttons, each choice but the first has a name.
		var named := func(place: int) -> String:
			return "%s %d/%d" % [POINTERS[pointers[key][0]], place + 1, pointers[key][1]]
		by_key[key] = range(1, pointers[key][1]).map(named)
	for entries: Dictionary in [choices, axes]:
		for key: String in entries:
			by_key[key] = entries[key].map(str)
	return by_key


## Whether [method continue_action] has any work.
func acts_each_tick() -> bool:
	return not (mouse_key.is_empty() and _taps.is_empty())


func press(action: Dictionary) -> void:
	for key: String in pointers:
		_pointer[pointers[key][0]] = (action[key] + 0.5) / pointers[key][1]
	if pointers:
		_VirtualDevice.point_at(_pointer)
	_tapped_at = Engine.get_physics_frames()
	for key: String in choices:
		var options: Array[StringName] = choices[key]
		var chosen: int = action[key] - 1
		# The old choice is let go first, so that no script ever sees both held.
		for index in options.size():
			if index != chosen:
				_VirtualDevice.set_strength(options[index], 0.0)
		if chosen >= 0:
			_VirtualDevice.set_strength(options[chosen], 1.0)
	for key: String in axes:
		var value: float = action[key][0]
		if axes[key].size() == 2:
			_tilt(axes[key][0], -value)
		_tilt(axes[key][-1], value)
	if mouse_key:
		_mouse_motion = Vector2(action[mouse_key][0], action[mouse_key][1]) * mouse_step


## Returns what a decision presses, in the form of a playtest's move.
func as_move(action: Dictionary) -> Dictionary:
	var move := {}
	for key: String in choices:
		if action[key] > 0:
			var pressed: Array = move.get_or_add("tap" if key in _taps else "hold", [])
			pressed.append(str(choices[key][action[key] - 1]))
	for key: String in axes:
		if absf(action[key][0]) >= 0.5:
			move.get_or_add("hold", []).append(str(axes[key][-1 if action[key][0] > 0.0 else 0]))
	for key: String in pointers:
		var shares: Array = move.get_or_add("pointer", [0.5, 0.5])
		shares[pointers[key][0]] = (action[key] + 0.5) / pointers[key][1]
	if mouse_key:
		move["look"] = action[mouse_key].map(func(share: float) -> float: return share * mouse_step)
	return move


## Returns what is pressed now, by whoever, in the form of a decision.
func held() -> Dictionary:
	var action := {}
	for key: String in choices:
		action[key] = 1 + choices[key].find_custom(_VirtualDevice.is_pressed)
	action.merge(pointed_at())
	for key: String in axes:
		var negative := Input.get_action_strength(axes[key][0]) if axes[key].size() == 2 else 0.0
		action[key] = [Input.get_action_strength(axes[key][-1]) - negative]
	return action


## Returns the places that are nearest to the mouse, in the form of a decision.
func pointed_at() -> Dictionary:
	var root: Window = Engine.get_main_loop().root
	var action := {}
	for key: String in pointers:
		var shares := root.get_mouse_position() / root.get_visible_rect().size
		action[key] = clampi(
			int(shares[pointers[key][0]] * pointers[key][1]), 0, pointers[key][1] - 1
		)
	return action


## Call this as each tick ends. It moves the mouse by that tick's share, and lets go of a tap.
func continue_action() -> void:
	if _mouse_motion:
		_VirtualDevice.move_mouse(_mouse_motion)
	if _tapped_at >= 0 and Engine.get_physics_frames() > _tapped_at:
		_tapped_at = -1
		for key in _taps:
			for action: StringName in choices[key]:
				_VirtualDevice.set_strength(action, 0.0)


func release() -> void:
	_mouse_motion = Vector2.ZERO
	for action in names:
		_VirtualDevice.set_strength(action, 0.0)


## Releases all but what a person is pressing.
func hand_over() -> void:
	_mouse_motion = Vector2.ZERO
	for action in names:
		_VirtualDevice.hand_over(action)


func _tilt(action: StringName, strength: float) -> void:
	var is_pressed := strength >= InputMap.action_get_deadzone(action)
	_VirtualDevice.set_strength(action, minf(strength, 1.0) if is_pressed else 0.0)


func _add(key: String, entry: Variant) -> void:
	if entry is not Dictionary:
		choices[key] = _read_names(entry)
		spaces[key] = {"size": choices[key].size() + 1, "action_type": "discrete"}
	elif entry.keys() == ["tap"]:
		_add(key, entry.tap if entry.tap is not Dictionary else [])
		_taps.append(key)
	elif entry.size() == 1 and entry.keys()[0] in POINTERS:
		_add_pointer(key, entry)
	elif entry.keys() == ["axis"]:
		axes[key] = _read_names(entry.axis)
		if not axes[key].all(InputMap.has_action):
			_refuse(entry)
		var low := -1.0 if axes[key].size() == 2 else 0.0
		spaces[key] = {"size": 1, "action_type": "continuous", "low": low}
		if axes[key].size() > 2:
			_refuse(entry)
	elif entry.keys() == ["mouse"] and typeof(entry.mouse) in [TYPE_INT, TYPE_FLOAT]:
		mouse_key = key
		mouse_step = (
			float(entry.mouse)
			/ ProjectSettings.get_setting("physics/common/physics_ticks_per_second")
		)
		spaces[key] = {"size": 2, "action_type": "continuous"}
		_add_name(MOUSE)
		if not mouse_step > 0.0:
			_refuse(entry)
	else:
		_refuse(entry)


func _add_pointer(key: String, entry: Dictionary) -> void:
	var places: Variant = entry.values()[0]
	if typeof(places) in [TYPE_INT, TYPE_FLOAT] and places >= 2 and places <= MOST_PLACES:
		pointers[key] = [POINTERS.find(entry.keys()[0]), int(places)]
		spaces[key] = {"size": int(places), "action_type": "discrete"}
	else:
		_refuse(entry)


func _read_names(entry: Variant) -> Array[StringName]:
	var given: Array = Array(entry) if entry is Array or entry is PackedStringArray else [entry]
	var actions: Array[StringName] = []
	for action: Variant in given:
		if action is not String and action is not StringName:
			_refuse(entry)
		elif InputMap.has_action(action) or _RawInput.is_raw(action):
			actions.append(action)
			_add_name(action)
		else:
			_set_error(
				(
					'has "%s" in input_actions, which is not in the Input Map.\nDid you mean "%s"?'
					% [action, _nearest(action)]
				)
			)
	if given.is_empty():
		_refuse(entry)
	return actions


func _add_name(action: StringName) -> void:
	if action in names:
		_set_error('has "%s" in input_actions twice.\nKeep one.' % action)
	names.append(action)


func _nearest(misspelt: String) -> String:
	var nearest := ""
	var best := -1.0
	for action in InputMap.get_actions():
		var score := _likeness(misspelt.to_lower(), action.to_lower())
		if score > best:
			nearest = action
			best = score
	return nearest


## Godot's similarity() counts shared pairs of letters, and so finds nothing for "jmup". Comparing
## the sorted letters as well makes up for that.
func _likeness(one: String, other: String) -> float:
	var letters := [one.split(), other.split()]
	letters[0].sort()
	letters[1].sort()
	return one.similarity(other) + "".join(letters[0]).similarity("".join(letters[1]))


func _refuse(entry: Variant) -> void:
	_set_error("has %s in input_actions.\n%s" % [var_to_str(entry).replace("\n", ""), FORMS])


func _set_error(problem: String) -> void:
	if error.is_empty():
		error = problem
