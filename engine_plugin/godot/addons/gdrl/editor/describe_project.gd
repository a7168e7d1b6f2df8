extends SceneTree
## Prints the project's input actions and scenes as JSON, for `gdrl new --agent`.

## The text of each script that a scene uses, by its path.
var _sources := {}


func _initialize() -> void:
	var main: String = ProjectSettings.get_setting("application/run/main_scene")
	var description := {
		"main_scene": ResourceUID.ensure_path(main) if main else "",
		"tick_rate": ProjectSettings.get_setting("physics/common/physics_ticks_per_second"),
		"width": ProjectSettings.get_setting("display/window/size/viewport_width"),
		"height": ProjectSettings.get_setting("display/window/size/viewport_height"),
		"actions": InputMap.get_actions(),
		"scenes": _describe_scenes("res://"),
		"sources": _sources,
	}
	print("\nGDRL_PROJECT ", JSON.stringify(description))
	quit()


func _describe_scenes(folder: String) -> Dictionary:
	var scenes := {}
	if folder == "res://addons/" or FileAccess.file_exists(folder + ".gdignore"):
		return scenes
	for entry in ResourceLoader.list_directory(folder):
		if entry.ends_with("/"):
			scenes.merge(_describe_scenes(folder + entry))
		elif entry.get_extension() in ["tscn", "scn"]:
			var packed := load(folder + entry) as PackedScene
			var top := packed.instantiate() if packed != null else null
			if top != null:
				var nodes := [top] + top.find_children("*", "", true, false)
				scenes[folder + entry] = nodes.map(_describe_node.bind(top))
				top.free()
	return scenes


func _describe_node(node: Node, top: Node) -> Dictionary:
	var collides := node is CollisionObject2D or node is CollisionObject3D
	var scripts := []
	var signals := []
	var exported := []
	var script: Script = node.get_script()
	if script != null:
		signals = script.get_script_signal_list().map(_describe_signal)
		for property in script.get_script_property_list():
			var is_exported: bool = property.usage & PROPERTY_USAGE_EDITOR != 0
			if is_exported and property.type in [TYPE_STRING, TYPE_STRING_NAME, TYPE_INT]:
				exported.append(str(node.get(property.name)))
	while script != null:
		if script.resource_path not in _sources:
			_sources[script.resource_path] = script.source_code
		scripts.append(script.resource_path)
		script = script.get_base_script()
	return {
		"name": node.name,
		"path": top.get_path_to(node),
		"dimensions": 2 if node is Node2D else 3 if node is Node3D else 0,
		"collides": collides,
		"layers": node.collision_layer if collides else 0,
		"is_button": node is BaseButton,
		"is_instance": node != top and not node.scene_file_path.is_empty(),
		"groups": node.get_groups().filter(_is_public),
		"scripts": scripts,
		"signals": signals,
		"exported": exported,
	}


func _describe_signal(info: Dictionary) -> Array:
	return [info.name, info.args.size()]


func _is_public(group: StringName) -> bool:
	return not group.begins_with("_")
