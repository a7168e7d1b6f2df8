extends AIController2D
## Sees the walls around it, where it has been, and the direction of the exit.
##
## Params: level, size (7), and expert, with which get_action() takes the shortest way.

const Level := preload("res://level.gd")

const SIGHT := 2
const BOARD := 250.0
const KEYS: Array[String] = ["ui_left", "ui_right", "ui_up", "ui_down"]
const STAY := 4

var _number := 0
var _level := Level.new(0, 7)
var _cell := _level.start
var _visits := {}


func _physics_process(_delta: float) -> void:
	if heuristic == "human" and n_steps % 6 == 0:
		set_action(get_action())
	if n_steps == reset_after - 1:
		record_stat("success", 0.0)


func _draw() -> void:
	var side := BOARD / _level.size
	var corner := -Vector2.ONE * BOARD / 2.0
	for cell: Vector2i in _level.distances:
		var colour := Color(0.2, 0.27, 0.45) if _visits.has(cell) else Color(0.12, 0.16, 0.28)
		colour = Color(1.0, 0.8, 0.25) if cell == _level.exit else colour
		draw_rect(Rect2(corner + Vector2(cell) * side, Vector2.ONE * side).grow(-1), colour)
	var middle := corner + (Vector2(_cell) + Vector2(0.5, 0.5)) * side
	draw_circle(middle, side * 0.32, Color(0.25, 0.85, 0.65), true, -1, true)


func get_obs() -> Dictionary:
	var walls := PackedFloat32Array()
	for y in range(-SIGHT, SIGHT + 1):
		for x in range(-SIGHT, SIGHT + 1):
			walls.append(float(not _level.distances.has(_cell + Vector2i(x, y))))
	var visits := PackedFloat32Array()
	for move in Level.MOVES:
		visits.append(mini(_visits.get(_cell + move, 0), 4))
	return {"walls": walls, "visits": visits, "exit": _level.exit - _cell}


func get_action_space() -> Dictionary:
	return {"move": {"size": STAY + 1, "action_type": "discrete"}}


func get_action() -> Dictionary:
	if params.get("expert", false):
		return {"move": _level.best_move(_cell)}
	var pressed := KEYS.find_custom(Input.is_action_pressed)
	return {"move": STAY if pressed < 0 else pressed}


func set_action(action: Dictionary) -> void:
	var move: int = action["move"]
	if move != STAY and _level.distances.has(_cell + Level.MOVES[move]):
		_cell += Level.MOVES[move]
	_visits[_cell] = _visits.get(_cell, 0) + 1
	reward -= 0.01
	if _cell == _level.exit:
		reward += 1.0
		record_stat("success", 1.0)
		end_episode()
	_show()


func on_episode_begin() -> void:
	_number = int(params.get("level", rng.randi()))
	_level = Level.new(_number, clampi(params.get("size", 7), 3, 31))
	_cell = _level.start
	_visits = {_cell: 1}
	_show()


func save_state() -> Array:
	return [_number, _level.size, _cell, _visits]


func load_state(state: Variant) -> void:
	_number = state[0]
	_level = Level.new(_number, state[1])
	_cell = state[2]
	_visits = state[3]
	_show()


func _show() -> void:
	if DisplayServer.get_name() != "headless":
		queue_redraw()
