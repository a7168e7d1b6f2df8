extends RefCounted
## A square of scattered walls, with a start and an exit that a path joins.

const MOVES: Array[Vector2i] = [Vector2i.LEFT, Vector2i.RIGHT, Vector2i.UP, Vector2i.DOWN]
const WALL_SHARE := 0.28

var size: int
var start: Vector2i
var exit: Vector2i
## The moves to the exit, from each cell that has a way there. All other cells count as walls.
var distances := {}


func _init(number: int, side: int) -> void:
	size = side
	var rng := RandomNumberGenerator.new()
	rng.seed = hash(number)
	while distances.size() < size * size / 2.0:
		var free := {}
		for index in size * size:
			if rng.randf() >= WALL_SHARE:
				free[Vector2i(index % size, floori(float(index) / size))] = true
		if free:
			exit = free.keys()[rng.randi_range(0, free.size() - 1)]
			_flood(free)
	# Cells are listed nearest first.
	start = distances.keys()[rng.randi_range(distances.size() >> 1, distances.size() - 1)]


## The first of [constant MOVES] that leads nearer to the exit.
func best_move(from: Vector2i) -> int:
	var further := MOVES.map(func(move: Vector2i) -> int: return distances.get(from + move, 999))
	return further.find(further.min())


func _flood(free: Dictionary) -> void:
	distances = {exit: 0}
	var queue: Array[Vector2i] = [exit]
	for cell in queue:
		for move in MOVES:
			if free.has(cell + move) and not distances.has(cell + move):
				distances[cell + move] = distances[cell] + 1
				queue.append(cell + move)
