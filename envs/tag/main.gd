extends Node2D
## Adds copies of the arena. More agents in a process make training faster.

const CELL := Vector2(480, 270)


func _ready() -> void:
	var count: int = $Sync.params.get("arenas", 9)
	var columns := ceili(sqrt(count))
	for index in range(1, count):
		var arena: Node2D = load($Arena.scene_file_path).instantiate()
		arena.position = CELL * Vector2(index % columns + 0.5, floori(float(index) / columns) + 0.5)
		add_child(arena, true)
	$Camera.zoom = Vector2.ONE * 2.0 / columns
