extends AIController3D
## Earns 5 for the coin, and a little for getting nearer. A fall costs 0.5.

@export var platforms: Node3D
@export var coin: Node3D

var _distance := 0.0

@onready var _runner: CharacterBody3D = get_parent()
@onready var _rays: RayCastSensor3D = $Rays


func _physics_process(_delta: float) -> void:
	if heuristic == "human":
		_runner.steering = Input.get_vector("ui_down", "ui_up", "ui_left", "ui_right")
		_runner.wants_jump = Input.is_action_pressed("ui_accept")
	var distance := _runner.position.distance_to(coin.position)
	reward += (_distance - distance) / 4.0
	_distance = distance
	if distance < 1.0:
		_finish(5.0, true)
	elif _runner.position.y < -2.5:
		_finish(-0.5, false)
	elif n_steps == reset_after - 1:
		record_stat("success", 0.0)


func get_obs() -> Dictionary:
	return {
		"ground": _rays.get_observation(),
		"targets": [_next_platform() - _runner.position, coin.position - _runner.position],
		"body": [_runner.velocity, _runner.grounded],
	}


func get_action_space() -> Dictionary:
	return {
		"move": {"size": 2, "action_type": "continuous"},
		"jump": {"size": 2, "action_type": "discrete"},
	}


func set_action(action: Dictionary) -> void:
	_runner.steering = Vector2(action["move"][0], action["move"][1])
	_runner.wants_jump = action["jump"] == 1


func on_episode_begin() -> void:
	var spot := Vector3.ZERO
	for platform: Node3D in platforms.get_children():
		platform.position = spot
		coin.position = spot + Vector3.UP * 0.9
		spot.x = rng.randf_range(-2.0, 2.0)
		spot.y = clampf(spot.y + rng.randf_range(-0.7, 0.7), -1.0, 2.0)
		spot.z += rng.randf_range(4.0, 5.0)
	_runner.position = Vector3(0, 0.6, 0)
	_runner.velocity = Vector3.ZERO
	_runner.steering = Vector2.ZERO
	_runner.wants_jump = false
	_runner.grounded = false
	_distance = _runner.position.distance_to(coin.position)


func _next_platform() -> Vector3:
	for platform: Node3D in platforms.get_children():
		if platform.position.z > _runner.position.z + 1.0:
			return platform.position
	return coin.position


func _finish(prize: float, won: bool) -> void:
	reward += prize
	record_stat("success", 1.0 if won else 0.0)
	end_episode()
