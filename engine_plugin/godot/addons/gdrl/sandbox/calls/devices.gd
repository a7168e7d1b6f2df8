extends Node
## Keeps the keyboard, mouse and gamepads on the desk from a game that is training.
##
## Key and mouse events that the game makes itself still reach it.

const _PersonInput := preload("../../input/person_input.gd")

const OWN_DEVICE := _PersonInput.NO_DEVICE

static var _is_muted := false
## Without a window there are no keys to keep out.
static var _has_window := DisplayServer.get_name() != "headless"
## By each event of the Input Map that is muted: its device before that.
static var _bindings := {}
## The game's own key and mouse events that are pressed, by what they press.
static var _held := {}
static var _passes_mouse := false

var _is_from_desk := false


## Lets the inspector be clicked.
static func pass_mouse(passes: bool) -> void:
	_passes_mouse = passes


static func set_muted(is_muted: bool) -> void:
	if is_muted == _is_muted:
		return
	_is_muted = is_muted
	for event: InputEvent in _bindings:
		event.device = _bindings[event]
	_bindings = {}
	if is_muted:
		for action in InputMap.get_actions():
			Input.action_release(action)
		mute_bindings()


static func mute_bindings() -> void:
	for action in InputMap.get_actions():
		for event in InputMap.action_get_events(action):
			_mute(event)


## Lets go of all that the game has pressed itself.
static func release_all() -> void:
	for event: InputEvent in _held.values():
		var release := event.duplicate()
		release.pressed = false
		parse_input_event(release)
	Input.flush_buffered_events()
	for action in InputMap.get_actions():
		if Input.is_action_pressed(action):
			Input.action_release(action)


static func forget() -> void:
	_bindings = {}
	_held = {}


static func action_add_event(action: StringName, event: InputEvent) -> void:
	_mute(event)
	InputMap.action_add_event(action, event)


static func parse_input_event(event: InputEvent) -> void:
	if event is InputEventKey or event is InputEventMouseButton:
		var key := [event.get("keycode"), event.get("physical_keycode"), event.get("button_index")]
		_held.erase(key)
		if event.is_pressed():
			_held[key] = event.duplicate()
	if _is_muted and _has_window and (event is InputEventKey or event is InputEventMouse):
		event = event.duplicate()
		event.device = OWN_DEVICE
	Input.parse_input_event(event)


static func is_key_pressed(key: Key) -> bool:
	return Input.is_key_pressed(key) and _is_own("keycode", key)


static func is_physical_key_pressed(key: Key) -> bool:
	return Input.is_physical_key_pressed(key) and _is_own("physical_keycode", key)


static func is_key_label_pressed(key: Key) -> bool:
	return Input.is_key_label_pressed(key) and _is_own("key_label", key)


static func is_mouse_button_pressed(button: MouseButton) -> bool:
	return Input.is_mouse_button_pressed(button) and _is_own("button_index", button)


static func is_joy_button_pressed(device: int, button: JoyButton) -> bool:
	return not _is_muted and Input.is_joy_button_pressed(device, button)


static func get_joy_axis(device: int, axis: JoyAxis) -> float:
	return 0.0 if _is_muted else Input.get_joy_axis(device, axis)


static func get_connected_joypads() -> Array[int]:
	return ([] as Array[int]) if _is_muted else Input.get_connected_joypads()


static func _is_own(property: String, value: int) -> bool:
	var has_it := func(event: InputEvent) -> bool: return event.get(property) == value
	return not (_is_muted and _has_window) or _held.values().any(has_it)


static func _mute(event: InputEvent) -> void:
	if _is_muted and _comes_from_desk(event):
		_bindings[event] = event.device
		event.device = OWN_DEVICE


static func _comes_from_desk(event: InputEvent) -> bool:
	if event is InputEventJoypadButton or event is InputEventJoypadMotion:
		return event.device != OWN_DEVICE
	var needs_window := event is InputEventKey or event is InputEventMouse
	return _has_window and needs_window and event.device != OWN_DEVICE


func _ready() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	get_window().window_input.connect(_on_window_input)


## As the root's last child, this is the first node to get each event.
func _input(event: InputEvent) -> void:
	if _is_from_desk and not (_passes_mouse and event is InputEventMouse):
		get_viewport().set_input_as_handled()
	_is_from_desk = false


func _on_window_input(event: InputEvent) -> void:
	_is_from_desk = _is_muted and _comes_from_desk(event)
