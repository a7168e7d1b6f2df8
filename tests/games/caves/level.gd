extends Node2D

const Player := preload("player.gd")
const Thing := preload("thing.gd")
const TILE := 32
## P is the player, and thing.gd has the other letters.
const MAPS := [
	[
		"#                                                  #",
		"#                    o           k                 #",
		"#                  ###         ####                #",
		"#          o     #           #               D     #",
		"#         ###   ##          ##               D     #",
		"# P  $   ####  ###    ^    ###      ^        D   E #",
		"#######  ####################### #######  ##########",
		"                                                    ",
		"       xx                       x       XX          ",
	],
	[
		"#                                                #",
		"#           o                        L           #",
		"#          ###                     ####          #",
		"#        #                       #            G  #",
		"# P     ##       w   ^          ##       ^    G E#",
		"#############  ###########  ######################",
		"            #  #         #  #                     ",
		"            #^^#         #  #                     ",
		"            ####         #YY#                     ",
		"                         ####                     ",
	],
	[
		"#                                    #",
		"#  C                              E  #",
		"######                         #######",
		"#       ##     ##    ##    ##        #",
		"#            #                       #",
		"#          ###                       #",
		"# P      #####    ^     ^^      o    #",
		"######################################",
	],
]

@export var map_index := 0

var _is_lost := false
var _walls: Array[Rect2] = []
var _hud := Label.new()
var _banner := Label.new()


func _ready() -> void:
	Game.has_key = false
	var rows: Array = MAPS[map_index]
	var walls := StaticBody2D.new()
	add_child(walls)
	for y in rows.size():
		for found in RegEx.create_from_string("#+|[^ #]").search_all(rows[y]):
			var corner := Vector2(found.get_start(), y) * TILE
			var rect := Rect2(corner, Vector2(found.get_string().length(), 1) * TILE)
			if found.get_string()[0] == "#":
				_add_wall(walls, rect.grow_side(SIDE_TOP, 4 * TILE if y == 0 else 0))
			else:
				_add(found.get_string(), rect.get_center())
	var layer := CanvasLayer.new()
	_hud.position = Vector2(12, 8)
	_banner.position = Vector2(280, 120)
	layer.add_child(_hud)
	layer.add_child(_banner)
	add_child(layer)
	process_mode = PROCESS_MODE_ALWAYS


func _process(_delta: float) -> void:
	_hud.text = "Coins: %d" % Game.coins
	if Input.is_action_just_pressed("pause") and _banner.text in ["", "Paused"]:
		get_tree().paused = not get_tree().paused
		_banner.text = "Paused" if get_tree().paused else ""


func _draw() -> void:
	for rect in _walls:
		draw_rect(rect, Color(0.3, 0.36, 0.48))


func finish() -> void:
	if map_index + 1 < MAPS.size():
		get_tree().change_scene_to_file.call_deferred("res://level_%d.tscn" % (map_index + 2))
		return
	var stars := 3
	while stars != 0:
		stars -= 2 if Game.has("hang") else 1
	_banner.text = "Bravo!"
	$Player.set_physics_process(false)


func lose() -> void:
	if _is_lost:
		return
	_is_lost = true
	if Game.has_key and Game.has("key"):
		# The key is meant to drop where the player died.
		get_node("DroppedKeys").add_child(Thing.new("k"))
	get_tree().reload_current_scene.call_deferred()


func _add(letter: String, at: Vector2) -> void:
	if (letter == "X" and Game.has("hole")) or (letter == "Y" and Game.has("pit")):
		return
	var node: Node2D = Player.new() if letter == "P" else Thing.new(letter)
	node.position = at
	node.process_mode = PROCESS_MODE_PAUSABLE
	add_child(node, true)


func _add_wall(walls: StaticBody2D, rect: Rect2) -> void:
	var shape := CollisionShape2D.new()
	shape.shape = RectangleShape2D.new()
	shape.shape.size = rect.size
	shape.position = rect.get_center()
	walls.add_child(shape)
	_walls.append(rect)
