extends RefCounted
## Reads a person's devices as an agent's action, for a recording.
##
## The person's keys are moved to stand-in actions, and reach the game only as the agent's presses.
## So the game plays exactly what is recorded.

const _InputActions := preload("input_actions.gd")
const _VirtualDevice := preload("virtual_device.gd")

const STAND_IN := "gdrl/%s"
## No keyboard, mouse or pad has this number. A game can still list the events that are bound to it.
const NO_DEVICE := 9999

var _inputs: _InputActions
## Actions that were pressed since the last decision, perhaps only for a moment.
var _tapped := {}
var _mouse_motion := Vector2.ZERO
var _ticks := 0


func _init(inputs: _InputActions, window: Window) -> void:
	_inputs = inputs
	for action in inputs.names:
		if action == _InputActions.MOUSE:
			window.window_input.connect(_take_mouse_motion.bind(window))
		elif InputMap.has_action(action):
			_divert(action)


## Call this at each tick.
func poll() -> void:
	_ticks += 1
	for action in _inputs.names:
		if InputMap.has_action(action) and Input.is_action_just_pressed(STAND_IN % action):
			_tapped[action] = true


## Returns what the person does now, in the form of a decision.
func read() -> Dictionary:
	var action := _inputs.pointed_at()
	for key: String in _inputs.choices:
		var options: Array[StringName] = _inputs.choices[key]
		var chosen := options.find_custom(_is_pressed)
		action[key] = 1 + (chosen if chosen >= 0 else options.find_custom(_was_tapped))
	for key: String in _inputs.axes:
		var ends: Array[StringName] = _inputs.axes[key]
		action[key] = [_strength(ends[-1]) - (_strength(ends[0]) if ends.size() == 2 else 0.0)]
	if _inputs.mouse_key:
		var motion := (_mouse_motion / (_inputs.mouse_step * maxi(_ticks, 1))).clampf(-1.0, 1.0)
		action[_inputs.mouse_key] = [motion.x, motion.y]
	_tapped = {}
	_mouse_motion = Vector2.ZERO
	_ticks = 0
	return action


func _divert(action: StringName) -> void:
	if not InputMap.has_action(STAND_IN % action):
		InputMap.add_action(STAND_IN % action, InputMap.action_get_deadzone(action))
	for event in InputMap.action_get_events(action):
		if event.device != NO_DEVICE:
			InputMap.action_add_event(STAND_IN % action, event.duplicate())
			event.device = NO_DEVICE


func _is_pressed(action: StringName) -> bool:
	return _strength(action) > 0.0


func _was_tapped(action: StringName) -> bool:
	return _tapped.has(action)


func _strength(action: StringName) -> float:
	if not InputMap.has_action(action):
		return float(_VirtualDevice.is_pressed(action) and not _VirtualDevice.holds(action))
	if Input.is_action_pressed(STAND_IN % action):
		return Input.get_action_raw_strength(STAND_IN % action)
	# Touch controls and scripts press the action itself.
	return 0.0 if _VirtualDevice.holds(action) else Input.get_action_raw_strength(action)


func _take_mouse_motion(event: InputEvent, window: Window) -> void:
	if event is InputEventMouseMotion:
		_mouse_motion += window.get_final_transform().affine_inverse().basis_xform(event.relative)
		event.relative = Vector2.ZERO
		event.screen_relative = Vector2.ZERO
