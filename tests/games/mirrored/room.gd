extends Node
## A lopsided room. The variable ROOM has its dimensions, and an axis to mirror it along.

const MIDDLE := Vector3(3, 2, 0)

var setup: Dictionary = JSON.parse_string(OS.get_environment("ROOM"))
var is_3d: bool = setup.dimensions == 3
var player: Node
var movers := []


func _ready():
	player = _add("Player", Node3D.new() if is_3d else Node2D.new(), Vector3(4, 1, 2))
	for at in [Vector3(9, 1.3, 3), Vector3(1, 6.1, -2), Vector3(-1, 0.7, 4), Vector3(6, -2.6, 1)]:
		var wall := _add("Wall", StaticBody3D.new() if is_3d else StaticBody2D.new(), at)
		var collision: Node = CollisionShape3D.new() if is_3d else CollisionShape2D.new()
		collision.shape = SphereShape3D.new() if is_3d else CircleShape2D.new()
		collision.shape.radius = 2.2
		wall.add_child(collision)
		movers.append(_add("Mover", Area3D.new() if is_3d else Area2D.new(), at * 1.3))


func _physics_process(_delta):
	var way := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down") / 50
	player.translate(Vector3(way.x, 0, way.y) if is_3d else way)
	for mover in movers:
		mover.position += _placed(MIDDLE + Vector3(1, 2, 3) / 200) - _placed(MIDDLE)


func _input(event):
	if is_3d and event is InputEventMouseMotion:
		player.rotate_y(event.relative.x / 500)


func _add(title: String, node: Node, at: Vector3) -> Node:
	node.name = title
	node.position = _placed(at)
	add_child(node)
	return node


func _placed(at: Vector3) -> Variant:
	if setup.has("axis"):
		at[int(setup.axis)] = 2 * MIDDLE[int(setup.axis)] - at[int(setup.axis)]
	return at if is_3d else Vector2(at.x, at.y)
