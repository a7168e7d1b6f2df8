extends "base.gd"
## A button of the HUD has the focus, and a gamepad's button is pressed at every tick.

var counts := {"clicks": 0, "accepts": 0, "jumps": 0, "events": 0, "keys": 0}
var button := Button.new()


func _ready():
	button.pressed.connect(func(): counts.clicks += 1)
	add_child(button)
	button.grab_focus()


func _process(_delta):
	counts.jumps += int(Input.is_action_pressed("jump") or Input.is_joy_button_pressed(0, 0))
	counts.keys += int(Input.is_key_pressed(KEY_SPACE))
	var event := InputEventJoypadButton.new()
	event.pressed = true
	Input.parse_input_event(event)


func _input(event):
	counts.events += int(event is not InputEventAction)


func _unhandled_input(event):
	counts.accepts += int(event.is_action_pressed("ui_accept"))


func shown():
	return counts.merged({"has_focus": button.has_focus()})
