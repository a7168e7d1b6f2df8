@tool
@icon("../icons/position_sensor_3d.svg")
class_name PositionSensor3D
extends ISensor3D
## Observes where certain nodes are, in the sensor's own coordinates. A freed node reads zero.

const _Relative := preload("shared/relative.gd")

## The nodes, in the order of their values.
@export var objects_to_observe: Array[Node3D]
## Whether each node has a value for X.
@export var include_x := true
## Whether each node has a value for Y.
@export var include_y := true
## Whether each node has a value for Z.
@export var include_z := true
## The distance that reads 1. Nodes further away read 1 too.
@export_range(0.01, 2_500, 0.01, "or_greater", "suffix:m") var max_distance := 1.0
## Gives a direction of length 1 and then the distance, instead of a position.
@export var use_separate_direction := false

## The name that Godot RL Agents has for [code]debug_draw[/code].
var debug_lines: bool:
	get:
		return debug_draw
	set(value):
		debug_draw = value


func _get_configuration_warnings() -> PackedStringArray:
	return [] if objects_to_observe else ["It sees nothing: Objects To Observe is empty."]


## An [Array] with the values of one node after another.
func get_observation() -> Variant:
	return _Relative.positions(self, [include_x, include_y, include_z])


func get_debug_lines() -> Array:
	return _Relative.lines_to(objects_to_observe, self)
