@tool
@icon("../icons/body_sensor_2d.svg")
class_name BodySensor2D
extends ISensor2D
## Observes a body's velocity, spin and orientation, and how its joints are bent.

const _GdrlBodyState := preload("shared/body_state.gd")

## The body. If not set, the nearest physics body above this node.
@export var body: Node2D
## The joints to observe. Each adds the orientation and spin of its second body, seen from its
## first.
@export var joints: Array[Joint2D]
## The speed that reads 1.
@export_range(1, 5000, 1, "or_greater", "suffix:px/s") var max_speed := 500.0
## The spin that reads 1.
@export_range(0.1, 50, 0.1, "or_greater", "suffix:rad/s") var max_spin := 10.0


func _get_configuration_warnings() -> PackedStringArray:
	return [] if _GdrlBodyState.body_of(self) else [_GdrlBodyState.NO_BODY]


## Velocity in its own axes (2), spin (1) and its X axis (2). Then 3 values for each joint.
func get_observation() -> Array[float]:
	return _GdrlBodyState.read(self)


func get_debug_lines() -> Array:
	return _GdrlBodyState.lines(self)
