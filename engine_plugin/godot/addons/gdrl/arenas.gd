@tool
@icon("icons/arenas.svg")
class_name Arenas
extends Node
## Copies one scene many times. More agents in a process make training faster.
##
## The trainer's parameter [code]arenas[/code], which [code]--arenas N[/code] sets, overrides the
## counts. The editor shows one copy.

const _OwnWorld := preload("runtime/own_world.gd")
const _Roster := preload("runtime/roster.gd")
const _Session := preload("runtime/session.gd")

## One arena, with its agents.
@export var scene: PackedScene:
	set(value):
		scene = value
		update_configuration_warnings()
		if Engine.is_editor_hint() and is_node_ready():
			_fill()
## How many there are in training.
@export_range(1, 256, 1, "or_greater") var count := 16
## How many there are when a person plays or watches, and in the shipped game.
@export_range(1, 16, 1, "or_greater") var count_when_watched := 1
## The distance between copies: along X and Y in 2D, along X and Z in 3D.
@export var spacing := Vector2(1000, 1000)
## Gives each copy a world of its own, and builds both anew for each episode. Even rigid bodies then
## repeat exactly. The first copy fills the window, so the scene needs its own camera and light.
@export var own_worlds := false

## How many columns the copies stand in. There are no more rows than that.
var columns := 1

var _made: Array[Node] = []
var _worlds := []


func _notification(what: int) -> void:
	if what == NOTIFICATION_READY:
		_fill()


func _get_configuration_warnings() -> PackedStringArray:
	return [] if scene else ["Choose the Scene to copy."]


func _fill() -> void:
	for node in _made:
		node.queue_free()
	_made = []
	var wanted := _wanted() if scene != null else 0
	columns = maxi(1, ceili(sqrt(wanted)))
	for index in wanted:
		if own_worlds and not Engine.is_editor_hint():
			_add_world(index == 0 and DisplayServer.get_name() != "headless")
		else:
			_add_copy(spacing * Vector2(index % columns, floori(float(index) / columns)))


func _wanted() -> int:
	if Engine.is_editor_hint():
		return 1
	var session := _Session.of(self)
	var usual: int = (
		count if session.is_training() and not session.is_watched else count_when_watched
	)
	return int(session.episodes.scene_params().get("arenas", usual))


func _add_copy(offset: Vector2) -> void:
	var arena := scene.instantiate()
	if arena is Node3D:
		arena.position += Vector3(offset.x, 0.0, offset.y)
	elif arena is Node2D or arena is Control:
		arena.position += offset
	arena.set_meta(_Roster.ARENA, true)
	_made.append(arena)
	add_child(arena, true)


func _add_world(is_shown: bool) -> void:
	var holder := SubViewportContainer.new() if is_shown else Node.new()
	holder.name = "Arena"
	holder.set_meta(_Roster.ARENA, true)
	if is_shown:
		holder.stretch = true
		holder.set_anchors_preset(Control.PRESET_FULL_RECT)
	add_child(holder, true)
	_worlds.append(_OwnWorld.new(scene, holder, is_shown))
