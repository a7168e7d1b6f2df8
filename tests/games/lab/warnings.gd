extends SceneTree
## Prints the configuration warnings of a scene as it is put together.


func _init():
	var scene := Node.new()
	var sync := Sync.new()
	var rays := RayCastSensor3D.new()
	var agent := AIController2D.new()
	scene.add_child(sync)
	scene.add_child(rays)
	sync.owner = scene
	var answers := [sync._get_configuration_warnings()]
	agent.name = "Agent"
	scene.add_child(agent)
	answers.append(sync._get_configuration_warnings())
	agent.set_script(load("res://cases/counter.gd"))
	answers.append(sync._get_configuration_warnings())
	sync.control_mode = Sync.ControlModes.ONNX_INFERENCE
	sync.onnx_model_path = "res://gone.onnx"
	answers.append(sync._get_configuration_warnings())
	rays.collision_mask = 0
	answers.append(rays._get_configuration_warnings())
	print("ANSWER ", JSON.stringify(answers))
	scene.free()
	quit()
