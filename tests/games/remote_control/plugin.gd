@tool
extends EditorPlugin
## Runs the GDScript that a test leaves in the file "request", and writes its result to "answer".

const HEAD := "@tool\nextends RefCounted\nfunc run(panel, root):\n"

var folder := OS.get_environment("REMOTE_CONTROL")


func _process(_delta):
	if not folder or not FileAccess.file_exists(folder + "/request"):
		return
	var code := GDScript.new()
	code.source_code = HEAD + FileAccess.get_file_as_string(folder + "/request").indent("\t")
	DirAccess.remove_absolute(folder + "/request")
	code.reload()
	var panel := EditorInterface.get_base_control().find_child("gdrl", true, false)
	var answer = code.new().run(panel, EditorInterface.get_edited_scene_root())
	FileAccess.open(folder + "/partial", FileAccess.WRITE).store_string(JSON.stringify(answer))
	DirAccess.rename_absolute(folder + "/partial", folder + "/answer")
