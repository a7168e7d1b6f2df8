@tool
@icon("../icons/nearest_sensor_2d.svg")
class_name NearestSensor2D
extends ISensor2D
## Observes the nearest members of a group, nearest first, leaving out the sensor's own ancestors.

const _Neighbours := preload("shared/neighbours.gd")

## The group to look for.
@export var group := &"":
	set(value):
		group = value
		update_configuration_warnings()
## How many members it has room for.
@export_range(1, 32, 1, "or_greater") var count := 3
## Members further away are not seen. A member this far away reads 1.
@export_range(1, 5000, 1, "or_greater", "suffix:px") var max_distance := 500.0
## If set, only members under this node count, which keeps arenas apart.
@export var within: Node
## Adds each member's [code]velocity[/code] or [code]linear_velocity[/code].
@export var include_velocity := false
## The speed that reads 1.
@export_range(1, 5000, 1, "or_greater", "suffix:px/s") var max_speed := 500.0


func _get_configuration_warnings() -> PackedStringArray:
	return [] if group else ["It sees nothing: Group is empty."]


## Returns, for each member, a 1, its position and any velocity, in the sensor's axes. Zeros fill
## the rest.
func get_observation() -> Array[float]:
	return _Neighbours.read(self)


func get_debug_lines() -> Array:
	return _Neighbours._Relative.lines_to(_Neighbours.find(self), self)
