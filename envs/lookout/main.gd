extends Node3D
## Shows what the first scout sees.


func _ready() -> void:
	$Arenas/Yard/Scout/Eye.show_in_game = true
