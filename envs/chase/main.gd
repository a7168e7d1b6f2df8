extends Node2D
## Lays out copies of the arena. More agents in a process make training faster.

const ARENA := preload("res://arena.tscn")
const CELL := Vector2(480, 270)


func _ready() -> void:
	var count: int = $Sync.params.get("arenas", 16)
	var columns := ceili(sqrt(count))
	for index in count:
		var arena := ARENA.instantiate()
		arena.name = "Arena%d" % index
		arena.position = CELL * Vector2(index % columns + 0.5, floori(float(index) / columns) + 0.5)
		add_child(arena)
	$Camera.zoom = Vector2.ONE * 2.0 / columns
