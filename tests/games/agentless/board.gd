extends Node2D
## Raw keys push all tiles a cell along, and two that meet become one. It has no score and no end.

const WAYS := {KEY_A: Vector2.LEFT, KEY_D: Vector2.RIGHT, KEY_W: Vector2.UP, KEY_S: Vector2.DOWN}

var level := 2


func _ready():
	Global.add(Global, Label.new(), "Level", {"text": "Level 2"})
	_add_tile(Vector2(50, 50))
	_add_tile(Vector2(100, 100))


func _input(event):
	if event is not InputEventKey or not event.pressed or event.keycode not in WAYS:
		return
	var taken := {}
	for tile in get_children():
		tile.position = (tile.position + 50 * WAYS[event.keycode]).clampf(0, 150)
		if taken.has(tile.position):
			taken[tile.position].rank = mini(taken[tile.position].rank + 1, 4)
			tile.free()
		else:
			taken[tile.position] = tile
	var place := 50 * Vector2(randi() % 4, randi() % 4)
	if not taken.has(place):
		_add_tile(place)


func _add_tile(place):
	var tile: Node2D = load("res://tile.tscn").instantiate()
	tile.position = place
	add_child(tile)
