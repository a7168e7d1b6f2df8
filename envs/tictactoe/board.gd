extends Node2D
## The rules. It asks the player whose turn it is, and gives both the result.

const CELL := 150.0
const EMPTY := -1
const LINES: Array[Array] = [
	[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]
]
const COLOURS: Array[Color] = [Color(0.95, 0.4, 0.4), Color(0.3, 0.75, 0.95)]

## The team that holds each cell.
var cells: Array[int] = []

var _mover := EMPTY
var _seen := DisplayServer.get_name() != "headless"

@onready var _players: Array[AIController2D] = [$Crosses, $Noughts]


func _unhandled_input(event: InputEvent) -> void:
	var click := make_input_local(event) as InputEventMouseButton
	if click and click.pressed and _mover != EMPTY and _players[_mover].heuristic == "human":
		var at := Vector2i((click.position / CELL + Vector2(1.5, 1.5)).floor())
		if Rect2i(0, 0, 3, 3).has_point(at) and cells[at.y * 3 + at.x] == EMPTY:
			play(at.y * 3 + at.x)


func _draw() -> void:
	for cell in cells.size():
		var middle := CELL * Vector2(cell % 3 - 1, floori(cell / 3.0) - 1)
		draw_rect(Rect2(middle, Vector2.ZERO).grow(CELL / 2 - 5), Color(0.09, 0.12, 0.2))
		if cells[cell] == 1:
			draw_circle(middle, 42, COLOURS[1], false, 12, true)
		elif cells[cell] == 0:
			for arm: Vector2 in [Vector2(40, 40), Vector2(40, -40)]:
				draw_line(middle - arm, middle + arm, COLOURS[0], 12, true)


func start(first: int) -> void:
	cells.resize(9)
	cells.fill(EMPTY)
	_pass_to(first)


func play(cell: int) -> void:
	assert(cells[cell] == EMPTY, "an illegal move")
	cells[cell] = _mover
	for line in LINES:
		if cells[line[0]] == _mover and cells[line[1]] == _mover and cells[line[2]] == _mover:
			_finish(_mover)
			return
	if EMPTY in cells:
		_pass_to(1 - _mover)
	else:
		_finish(EMPTY)


func _pass_to(team: int) -> void:
	_mover = team
	if team != EMPTY:
		_players[team].request_decision()
	if _seen:
		queue_redraw()


func _finish(winner: int) -> void:
	_pass_to(EMPTY)
	if _players[1].heuristic == "human":
		await get_tree().create_timer(1.5).timeout
	for player in _players:
		var result := 0.0 if winner == EMPTY else (1.0 if winner == player.team else -1.0)
		player.reward += result
		player.record_stat("won", float(result > 0))
		player.record_stat("lost", float(result < 0))
		player.end_episode()
