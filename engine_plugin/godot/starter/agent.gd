extends AIController2D
## Steers the blue ball to the gold one. With no trainer, the arrow keys do.

const SPEED := 240.0
const ROOM := Vector2(220, 115)

var move := Vector2.ZERO

@onready var goal: Node2D = $"../Goal"


func _physics_process(delta: float) -> void:
	if heuristic == "human":
		move = Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	var before := position.distance_to(goal.position)
	position = (position + move.limit_length() * SPEED * delta).clamp(-ROOM, ROOM)
	var distance := position.distance_to(goal.position)
	reward += (before - distance) / 400.0
	if distance < 24.0:
		reward += 1.0
		end_episode()


func get_obs() -> Dictionary:
	return {"to_goal": goal.position - position}


func get_action_space() -> Dictionary:
	return {"move": {"size": 2, "action_type": "continuous"}}


func set_action(action: Dictionary) -> void:
	move = Vector2(action["move"][0], action["move"][1])


func on_episode_begin() -> void:
	position = ROOM * Vector2(rng.randf_range(-1, 1), rng.randf_range(-1, 1))
	goal.position = ROOM * Vector2(rng.randf_range(-1, 1), rng.randf_range(-1, 1))
	move = Vector2.ZERO
