extends Node3D
## Lays out copies of the course. More agents in a process make training faster.

const COURSE := preload("res://course.tscn")
const LANE_WIDTH := 12.0


func _ready() -> void:
	for index: int in $Sync.params.get("arenas", 16):
		var course := COURSE.instantiate()
		course.name = "Course%d" % index
		course.position.x = LANE_WIDTH * index
		add_child(course)
	# Lights and shadows cost time even with nobody to see them.
	visible = DisplayServer.get_name() != "headless"
