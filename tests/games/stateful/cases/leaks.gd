extends "base.gd"
## Keeps a count where gdrl cannot reset it, and observes the width of its window.

var launches := OS.get_environment("LAUNCHES").length()


func _ready():
	OS.set_environment("LAUNCHES", "x".repeat(launches + 1))


func get_obs():
	return {"width": [get_viewport_rect().size.x]}
