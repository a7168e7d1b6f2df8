extends Node2D
## Goes on to the level after setup.menu_ticks, or never.

var ticks := 0


func _enter_tree():
	Memory.menus += 1
	if Memory.setup.get("sync_in") == "menu":
		add_child(Memory.make(Sync.new(), "Sync"))


func _physics_process(_delta):
	ticks += 1
	if ticks == Memory.setup.get("menu_ticks", -1):
		get_tree().change_scene_to_file("res://level.tscn")
