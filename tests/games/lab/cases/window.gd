extends "clock.gd"
## Also counts the frames that were drawn and the keys that were pressed.

var drawn := 0
var keys := 0


func _init():
	RenderingServer.frame_post_draw.connect(func(): drawn += 1)


func _input(event):
	if event is InputEventKey and event.pressed:
		keys += 1
		print("a key was pressed")


func get_obs():
	return super().merged({"window": [drawn, keys]})
