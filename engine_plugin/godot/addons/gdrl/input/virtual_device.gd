extends RefCounted
## Presses input actions and moves the mouse for agents, as a person's devices would.
##
## Godot reports a press as just pressed in the tick after the one that makes it. So presses are
## made as a tick ends, and their events are sent as the next frame begins, outside of any tick.

## Whether any agent has input actions.
static var is_used := false
## The physics frame in which an action was last let go.
static var released_at := -1

## The strength of each action that an agent holds.
static var _held := {}
static var _events: Array[InputEvent] = []


static func note_use() -> void:
	is_used = true


static func holds(action: StringName) -> bool:
	return _held.has(action) and Input.is_action_pressed(action)


## Holds an action with a strength up to 1, or lets it go with 0.
static func set_strength(action: StringName, strength: float) -> void:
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
	if _held.erase(action):
		var event := InputEventAction.new()
		event.action = action
		Input.parse_input_event(event)


static func move_mouse(pixels: Vector2) -> void:
	var event := InputEventMouseMotion.new()
	# Where a captured mouse always is.
	event.position = _tree().root.get_visible_rect().get_center()
	event.global_position = event.position
	event.relative = pixels
	event.screen_relative = pixels
	_queue(event)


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
	if focused == null or event is not InputEventAction or not event.action.begins_with("ui_"):
		root.push_input(event, true)
		return
	_quietly(focused, focused.release_focus)
	root.push_input(event, true)
	if is_instance_valid(focused) and focused.is_visible_in_tree():
		if root.gui_get_focus_owner() == null and focused.focus_mode != Control.FOCUS_NONE:
			_quietly(focused, focused.grab_focus)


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
