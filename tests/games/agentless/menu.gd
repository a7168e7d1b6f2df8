extends Control
## The button that starts has no text, acts late, and stands behind two that must not be followed.


func _ready():
	Global.add(self, Button.new(), "A", {"text": "Quit"}).pressed.connect(_leave_mark)
	Global.add(self, Button.new(), "B", {"text": "Website"}).pressed.connect(_open_website)
	Global.add(self, Button.new(), "C").pressed.connect(_start)


func _leave_mark():
	DirAccess.make_dir_absolute(OS.get_environment("MARK"))


func _open_website():
	OS.execute("mkdir", [OS.get_environment("MARK")])


func _start():
	await get_tree().create_timer(0.5).timeout
	get_tree().change_scene_to_file("res://catch.tscn")
