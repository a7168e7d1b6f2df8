extends SceneTree


func _initialize():
	print("LEVEL ", root.get_node("State").level)
	root.get_node("State").save(1)
	quit()
