extends "presses.gd"


func _ready():
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func get_obs():
	return {"is_captured": Input.mouse_mode == Input.MOUSE_MODE_CAPTURED}
