extends AIController2D
## Earns 1 for each catch, and a little for closing in. A crash costs 3 and ends the episode.

const REACH := 20.0
const ROOM := Vector2(195, 90)

@export var firefly: Node2D
@export var mines: Node2D
@export var score: Label

var _catches := 0
var _distance := 0.0

@onready var _hunter: CharacterBody2D = get_parent()
@onready var _rays: RaycastSensor2D = $Rays


func _physics_process(_delta: float) -> void:
	if heuristic == "human":
		_hunter.steering = Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	var distance := _hunter.position.distance_to(firefly.position)
	reward += (_distance - distance) / 400.0
	_distance = distance
	if distance < REACH:
		reward += 1.0
		_count(_catches + 1)
		_release_firefly()
	if n_steps == reset_after - 1:
		record_stat("catches", _catches)


func get_obs() -> Dictionary:
	var offset := firefly.position - _hunter.position
	return {
		"rays": _rays.get_observation(),
		"firefly": [offset.normalized(), offset.length() / 400.0, firefly.velocity / 220.0],
		"velocity": _hunter.velocity / 220.0,
	}


func get_action_space() -> Dictionary:
	return {"steer": {"size": 2, "action_type": "continuous"}}


func set_action(action: Dictionary) -> void:
	_hunter.steering = Vector2(action["steer"][0], action["steer"][1])


func on_episode_begin() -> void:
	_hunter.position = _random_spot(Vector2.INF, 0.0)
	_hunter.velocity = Vector2.ZERO
	_hunter.steering = Vector2.ZERO
	for mine: Node2D in mines.get_children():
		mine.position = _random_spot(_hunter.position, 70.0)
	_count(0)
	_release_firefly()


func _on_crashed() -> void:
	reward -= 3.0
	record_stat("catches", _catches)
	end_episode()


func _release_firefly() -> void:
	firefly.position = _random_spot(_hunter.position, 120.0)
	firefly.velocity = Vector2.from_angle(rng.randf() * TAU) * firefly.SPEED
	_distance = _hunter.position.distance_to(firefly.position)


func _random_spot(avoid: Vector2, by: float) -> Vector2:
	var spot := ROOM * Vector2(rng.randf_range(-1, 1), rng.randf_range(-1, 1))
	return spot if spot.distance_to(avoid) > by else _random_spot(avoid, by)


func _count(catches: int) -> void:
	_catches = catches
	score.text = str(catches)
