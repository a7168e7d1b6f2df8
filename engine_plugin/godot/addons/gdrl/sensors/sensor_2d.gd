@icon("../icons/sensor_2d.svg")
class_name ISensor2D
extends Node2D
## The base of all 2D sensors. Extend it, and write [method get_observation], for one of your own.
##
## A controller with no [code]get_obs()[/code] observes the sensors under it, by their node names.

const _GdrlDebugDraw := preload("shared/debug_draw.gd")

## Draws the sensor in the editor.
@export var debug_draw := true
## Draws what it senses in the running game, as Debug > Visible Collision Shapes does for all.
@export var show_in_game := false:
	set(value):
		show_in_game = value
		_GdrlDebugDraw.attach_if_wanted(self)
## The colour of that drawing.
@export var debug_color := Color(0.3, 0.8, 1.0, 0.7)

# Sensors written for Godot RL Agents use these.
var _obs := []
var _active := false


func _notification(what: int) -> void:
	if what == NOTIFICATION_READY:
		_GdrlDebugDraw.attach_if_wanted(self)


func _ready() -> void:
	pass


## What the sensor reads now: numbers, or an [Image].
func get_observation() -> Variant:
	return null


## The two ends of each line of its drawing, in its own coordinates.
func get_debug_lines() -> Array:
	return []


## For Godot RL Agents scripts. The addon's sensors are always active.
func activate() -> void:
	_active = true


## For Godot RL Agents scripts.
func deactivate() -> void:
	_active = false


## For Godot RL Agents scripts. The addon's sensors keep nothing from step to step.
func reset() -> void:
	pass
