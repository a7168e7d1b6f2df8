extends AIController2D
## Steers freely, and earns 1 for each runner that it catches, and a little for heading at one.

const SPEED := 165.0

var catches := 0

var _velocity := Vector2.ZERO
var _steering := Vector2.ZERO

@onready var _arena: Node2D = get_parent()


func _physics_process(delta: float) -> void:
	if heuristic == "human":
		_steering = Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	_velocity = _velocity.lerp(_steering.limit_length() * SPEED, 4.0 * delta)
	position = (position + _velocity * delta).clamp(-_arena.ROOM, _arena.ROOM)
	reward += _velocity.dot(_offsets()[0].normalized()) * delta / 1000.0
	if n_steps == reset_after - 1:
		record_stat("catches", catches)


func _draw() -> void:
	draw_circle(Vector2.ZERO, 14, Color(0.95, 0.3, 0.35), true, -1, true)


func get_obs() -> Dictionary:
	var offsets := _offsets()
	return {"runners": [offsets[0].normalized(), offsets], "self": [position, _velocity]}


func get_action_space() -> Dictionary:
	return {"steer": {"size": 2, "action_type": "continuous"}}


func set_action(action: Dictionary) -> void:
	_steering = Vector2(action["steer"][0], action["steer"][1])


func on_episode_begin() -> void:
	catches = 0
	_velocity = Vector2.ZERO
	_steering = Vector2.ZERO
	_place()
	while _arena.runners.any(_is_too_near):
		_place()


func _place() -> void:
	position = _arena.ROOM * Vector2(rng.randf_range(-1, 1), rng.randf_range(-1, 1))


## A runner whose episode begins now too will keep its distance itself.
func _is_too_near(runner: AIController2D) -> bool:
	return not runner.done and runner.position.distance_to(position) < 80.0


## To each runner, the nearest first.
func _offsets() -> Array[Vector2]:
	var offsets: Array[Vector2] = []
	for runner: Node2D in _arena.runners:
		offsets.append(runner.position - position)
	offsets.sort_custom(func(a: Vector2, b: Vector2) -> bool: return a.length() < b.length())
	return offsets
