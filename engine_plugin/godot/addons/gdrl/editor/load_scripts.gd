extends SceneTree
## Loads the scripts that a file lists, so that Godot prints what is wrong with them.


func _initialize() -> void:
	for path in FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]).split("\n", false):
		load(path)
	quit()
