@tool
@icon("../icons/grid_sensor_2d.svg")
class_name GridSensor2D
extends ISensor2D
## Counts what overlaps each cell of a grid around the node, layer by layer.

const _Grid := preload("shared/grid.gd")

## Each cell has a count for each of these physics layers.
@export_flags_2d_physics var detection_mask := 0:
	set(value):
		detection_mask = value
		_grid.invalidate()
## Whether it counts [Area2D]s.
@export var collide_with_areas := false:
	set(value):
		collide_with_areas = value
		_grid.invalidate()
## Whether it counts physics bodies.
@export var collide_with_bodies := true:
	set(value):
		collide_with_bodies = value
		_grid.invalidate()
## A cell's size along X.
@export_range(1, 200, 0.1, "or_greater", "suffix:px") var cell_width := 20.0:
	set(value):
		cell_width = value
		_grid.invalidate()
## A cell's size along Y.
@export_range(1, 200, 0.1, "or_greater", "suffix:px") var cell_height := 20.0:
	set(value):
		cell_height = value
		_grid.invalidate()
## The number of cells along X.
@export_range(1, 21, 1, "or_greater") var grid_size_x := 3:
	set(value):
		grid_size_x = value
		_grid.invalidate()
## The number of cells along Y.
@export_range(1, 21, 1, "or_greater") var grid_size_y := 3:
	set(value):
		grid_size_y = value
		_grid.invalidate()

## The name that Godot RL Agents has for [code]show_in_game[/code].
var debug_view: bool:
	get:
		return show_in_game
	set(value):
		show_in_game = value

var _grid := _Grid.new(self)


func _notification(what: int) -> void:
	if what == NOTIFICATION_READY:
		_Grid._Layers.free_leftovers(self, "*GridCell*", "Area2D")


func _get_configuration_warnings() -> PackedStringArray:
	return _Grid._Layers.warnings_for(self, detection_mask)


## The counts, as a [PackedFloat64Array]: by X, then by Y, then by layer.
func get_observation() -> Variant:
	return _grid.counts()


func get_debug_lines() -> Array:
	return _grid.lines()
