extends "base.gd"
## Tells how the game was started.


func get_info():
	return {
		"menus": Memory.menus,
		"args": Array(OS.get_cmdline_user_args()),
		"scene": get_tree().current_scene.scene_file_path,
		"views": [Memory.view.x, Memory.view.y, get_viewport_rect().size.x],
	}
