extends RefCounted
## Reads the names of keys and mouse buttons, such as "key:Space" and "mouse:left", for games that
## do without the Input Map.

const KEY := "key:"
const BUTTONS := {
	"mouse:left": MOUSE_BUTTON_LEFT,
	"mouse:right": MOUSE_BUTTON_RIGHT,
	"mouse:middle": MOUSE_BUTTON_MIDDLE,
}


static func is_raw(name: String) -> bool:
	return BUTTONS.has(name) or (name.begins_with(KEY) and _code_of(name) != KEY_NONE)


static func is_pressed(name: String) -> bool:
	if BUTTONS.has(name):
		return Input.is_mouse_button_pressed(BUTTONS[name])
	return Input.is_key_pressed(_code_of(name))


## [param pointer] is where the mouse is in the window.
static func event_for(name: String, pressed: bool, pointer: Vector2) -> InputEvent:
	if BUTTONS.has(name):
		var click := InputEventMouseButton.new()
		click.button_index = BUTTONS[name]
		click.pressed = pressed
		click.position = pointer
		click.global_position = pointer
		return click
	var key := InputEventKey.new()
	key.keycode = _code_of(name)
	key.physical_keycode = key.keycode
	key.key_label = key.keycode
	key.pressed = pressed
	return key


static func _code_of(name: String) -> Key:
	return OS.find_keycode_from_string(name.trim_prefix(KEY))
