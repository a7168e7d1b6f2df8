extends "clock.gd"
## Also counts the frames that were drawn, and says when its window is resized.

var drawn := 0


func _init():
	RenderingServer.frame_post_draw.connect(func(): drawn += 1)
	Engine.get_main_loop().root.size_changed.connect(_on_size_changed)


func _on_size_changed():
	print("the window is ", get_window().size)


func get_obs():
	return super().merged({"window": [drawn]})
