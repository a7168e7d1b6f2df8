extends "clock.gd"
## Also counts the frames that were drawn, and says when its window is resized.

var drawn := 0


func _init():
	RenderingServer.frame_post_draw.connect(func(): drawn += 1)


func _notification(what):
	if what == NOTIFICATION_WM_SIZE_CHANGED:
		print("the window is ", get_window().size)


func get_obs():
	return super().merged({"window": [drawn]})
