extends Node
## Adds walkers as the JSON in the variable OLD says.

var setup = JSON.parse_string(OS.get_environment("OLD") if OS.has_environment("OLD") else "{}")


func _enter_tree():
	for property in setup.get("Sync", {}):
		$Sync.set(property, setup.Sync[property])


func _ready():
	$Sync.speed_up = 2.0
	for index in 2:
		var walker = preload("walker.tscn").instantiate()
		walker.setup = setup
		walker.number = index
		add_child(walker)
	if setup.has("sync_at"):
		move_child($Sync, setup.sync_at)
