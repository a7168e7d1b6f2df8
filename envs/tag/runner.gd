extends AIController2D
## Dodges in eight directions. It earns a little at each tick. Caught, it loses 1 and leaves.

const SPEED := 130.0

var _heading := Vector2.ZERO

@onready var _arena: Node2D = get_parent()


func _init() -> void:
	policy_name = "runner"
	reset_after = 600
	# Out of everyone's way until its first episode places it.
	position = Vector2(0, -115)


func _physics_process(delta: float) -> void:
	position = (position + _heading * SPEED * delta).clamp(-_arena.ROOM, _arena.ROOM)
	reward += 0.002
	if n_steps == reset_after - 1:
		record_stat("survived", 1.0)


func _draw() -> void:
	draw_circle(Vector2.ZERO, 9, Color(0.25, 0.85, 0.65), true, -1, true)


func get_obs() -> Dictionary:
	var offset: Vector2 = _arena.tagger.position - position
	return {"tagger": [offset.normalized(), offset.length()], "place": position}


func get_action_space() -> Dictionary:
	return {"heading": {"size": 8, "action_type": "discrete"}}


func set_action(action: Dictionary) -> void:
	_heading = Vector2.from_angle(action["heading"] * TAU / 8)


func on_episode_begin() -> void:
	_heading = Vector2.ZERO
	position = _arena.tagger.position
	while position.distance_to(_arena.tagger.position) < 100.0:
		position = _arena.ROOM * Vector2(rng.randf_range(-1, 1), rng.randf_range(-1, 1))
