extends RefCounted
## Finds the sensors under a controller, and reads them.

## By node name, or by path where two have the same name.
var _sensors := {}


func read(controller: Node) -> Dictionary:
	if _sensors.is_empty():
		_find(controller, controller)
	var observation := {}
	for key: String in _sensors:
		if is_instance_valid(_sensors[key]):
			observation[key] = _sensors[key].get_observation()
	return observation


func _find(controller: Node, parent: Node) -> void:
	for child in parent.get_children():
		if child is ISensor2D or child is ISensor3D:
			var taken := _sensors.has(str(child.name))
			_sensors[str(controller.get_path_to(child) if taken else child.name)] = child
		# Those under another controller are that one's.
		if child.get("_gdrl") == null:
			_find(controller, child)
