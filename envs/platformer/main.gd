extends Node3D
## Adds copies of the course. More agents in a process make training faster.

const LANE_WIDTH := 12.0


func _ready() -> void:
	for index in range(1, $Sync.params.get("arenas", 16)):
		var course: Node3D = load($Course.scene_file_path).instantiate()
		course.position.x = LANE_WIDTH * index
		add_child(course, true)
	# Lights and shadows cost time even with nobody to see them.
	visible = DisplayServer.get_name() != "headless"
