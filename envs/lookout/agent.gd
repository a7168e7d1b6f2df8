extends AIController3D
## Turns and walks. It has no get_obs(), so all that it knows comes from the camera under it.

enum Move { LEFT, AHEAD, RIGHT }

const SPEED := 4.5
const TURN_SPEED := 2.6
const YARD_RADIUS := 6.0
const REACH := 1.0

var _turn := 0.0
var _walk := 0.0

@onready var _goal: Node3D = $"../Goal"
@onready var _trap: Node3D = $"../Trap"


func _physics_process(delta: float) -> void:
	if done:
		return
	if heuristic == "human":
		set_action(get_action())
	var before := _distance_to(_goal)
	rotate_y(_turn * TURN_SPEED * delta)
	position = (position - basis.z * _walk * SPEED * delta).limit_length(YARD_RADIUS)
	reward += 0.1 * (before - _distance_to(_goal)) - 0.001
	var won := _distance_to(_goal) < REACH
	if won or _distance_to(_trap) < REACH:
		reward += 1.0 if won else -1.0
		record_stat("success", float(won))
		end_episode()
	elif n_steps == reset_after - 1:
		record_stat("success", 0.0)


func get_action_space() -> Dictionary:
	return {"move": {"size": Move.size(), "action_type": "discrete"}}


func get_action() -> Dictionary:
	return {"move": Move.AHEAD + int(Input.get_axis("ui_left", "ui_right"))}


func set_action(action: Dictionary) -> void:
	_turn = Move.AHEAD - action["move"]
	# It creeps on while turning, so that it cannot dither on one spot for ever.
	_walk = 1.0 if action["move"] == Move.AHEAD else 0.25


func on_episode_begin() -> void:
	# Setting the rotation alone would keep the scale, in which rounding has left a trace.
	transform = Transform3D(Basis(Vector3.UP, rng.randf() * TAU))
	_turn = 0.0
	_walk = 0.0
	var bearing := rng.randf() * TAU
	for beacon: Node3D in [_goal, _trap]:
		beacon.position = Vector3(rng.randf_range(3.5, 5.5), 1, 0).rotated(Vector3.UP, bearing)
		bearing += rng.randf_range(0.8, TAU - 0.8)


func _distance_to(beacon: Node3D) -> float:
	return (beacon.position - position).slide(Vector3.UP).length()
