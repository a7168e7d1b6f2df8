extends RefCounted
## Presses input actions and moves the mouse for agents, as a person's devices would.
##
## Godot reports a press as just pressed in the tick after the one that makes it. So presses are
## made as a tick ends, and their events are sent as the next frame begins, outside of any tick.

const _RawInput := preload("raw_input.gd")

## Marks an event that goes through Input, so that its state changes too.
const _RAW := &"_gdrl_raw"

## Whether any agent has input actions.
static var is_used := false
## The physics frame in which an action was last let go.
static var released_at := -1

## The strength of each action that an agent holds.
static var _held := {}
static var _events: Array[InputEvent] = []
## Where the mouse is, in shares of the game's view.
static var _pointer := Vector2(0.5, 0.5)
## Takes the events of keys and mouse buttons.
static var _parse := Callable(Input, "parse_input_event")


static func note_use() -> void:
	is_used = true


static func send_raw_events_to(parse: Callable) -> void:
	_parse = parse


static func is_pressed(action: StringName) -> bool:
	if InputMap.has_action(action):
		return Input.is_action_pressed(action)
	return _RawInput.is_pressed(action)


static func holds(action: StringName) -> bool:
	return _held.has(action) and is_pressed(action)


## Holds an action with a strength up to 1, or lets it go with 0.
static func set_strength(action: StringName, strength: float) -> void:
	if not InputMap.has_action(action):
		_set_raw(action, strength > 0.0)
		return
	var is_held := holds(action)
	if strength <= 0.0:
		_held.erase(action)
		if not is_held:
			return
		Input.action_release(action)
		released_at = Engine.get_physics_frames()
	elif _held[action] == strength if is_held else Input.is_action_pressed(action):
		return
	else:
		_held[action] = strength
		Input.action_press(action, strength)
	var event := InputEventAction.new()
	event.action = action
	event.pressed = strength > 0.0
	event.strength = strength
	_queue(event)


## Lets go of an action. Unlike action_release(), this leaves it pressed if a person holds it too.
static func hand_over(action: StringName) -> void:
	if not InputMap.has_action(action):
		_set_raw(action, false)
	elif _held.erase(action):
		var event := InputEventAction.new()
		event.action = action
		Input.parse_input_event(event)


static func release_all() -> void:
	for action: StringName in _held.keys():
		set_strength(action, 0.0)
	_pointer = Vector2(0.5, 0.5)


## [param shares] go from 0 to 1 across the game's view.
static func point_at(shares: Vector2) -> void:
	var event := InputEventMouseMotion.new()
	var before := _pointer_in_window()
	_pointer = shares
	event.position = _pointer_in_window()
	event.global_position = event.position
	event.relative = event.position - before
	event.set_meta(_RAW, true)
	# With a window, Godot asks the system where the mouse is.
	if DisplayServer.has_feature(DisplayServer.FEATURE_MOUSE_WARP):
		Input.warp_mouse(event.position)
	_queue(event)


## [param at] is a place in the game's view.
static func click(at: Vector2) -> void:
	point_at(at / _tree().root.get_visible_rect().size)
	_set_raw(&"mouse:left", true)
	_set_raw(&"mouse:left", false)


static func move_mouse(pixels: Vector2) -> void:
	var event := InputEventMouseMotion.new()
	# Where a captured mouse always is.
	event.position = _tree().root.get_visible_rect().get_center()
	event.global_position = event.position
	event.relative = pixels
	event.screen_relative = pixels
	_queue(event)


static func _set_raw(name: StringName, pressed: bool) -> void:
	if pressed == _held.has(name) or not _RawInput.is_raw(name):
		return
	if pressed:
		_held[name] = 1.0
	else:
		_held.erase(name)
		released_at = Engine.get_physics_frames()
	var event := _RawInput.event_for(name, pressed, _pointer_in_window())
	event.set_meta(_RAW, true)
	_queue(event)


static func _pointer_in_window() -> Vector2:
	var root := _tree().root
	return root.get_final_transform() * (_pointer * root.get_visible_rect().size)


static func _queue(event: InputEvent) -> void:
	if _events.is_empty():
		_tree().process_frame.connect(_send_events, CONNECT_ONE_SHOT)
	_events.append(event)


static func _send_events() -> void:
	var events := _events
	_events = []
	for event in events:
		_push(event)


## Godot's interface takes actions such as ui_accept for the control that has the focus. An agent
## means them for the game, so no control has the focus meanwhile.
static func _push(event: InputEvent) -> void:
	var root := _tree().root
	var focused := root.gui_get_focus_owner()
	var is_for_interface: bool = event is InputEventAction and event.action.begins_with("ui_")
	if focused == null or not (is_for_interface or event is InputEventKey):
		_deliver(event)
		return
	_quietly(focused, focused.release_focus)
	_deliver(event)
	if is_instance_valid(focused) and focused.is_visible_in_tree():
		if root.gui_get_focus_owner() == null and focused.focus_mode != Control.FOCUS_NONE:
			_quietly(focused, focused.grab_focus)


static func _deliver(event: InputEvent) -> void:
	if event.has_meta(_RAW):
		_parse.call(event)
		Input.flush_buffered_events()
	else:
		_tree().root.push_input(event, true)


static func _quietly(control: Control, change_focus: Callable) -> void:
	var senders: Array[Object] = [control, control.get_viewport()]
	senders = senders.filter(func(sender: Object) -> bool: return not sender.is_blocking_signals())
	for sender in senders:
		sender.set_block_signals(true)
	change_focus.call()
	for sender in senders:
		sender.set_block_signals(false)


static func _tree() -> SceneTree:
	return Engine.get_main_loop()
