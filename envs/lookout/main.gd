extends Node3D
## Adds copies of the yard, too far apart to see each other.

const SPACING := 40.0


func _ready() -> void:
	for index in range(1, $Sync.params.get("arenas", 16)):
		var yard: Node3D = load($Yard.scene_file_path).instantiate()
		yard.position.x = SPACING * index
		add_child(yard, true)
	$Yard/Scout/Eye.show_in_game = true
