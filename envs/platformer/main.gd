extends Node3D
## Lights and shadows cost time even with nobody to see them.


func _ready() -> void:
	visible = DisplayServer.get_name() != "headless"
