extends AIController2D
## Runs freely, and kicks the ball by running into it. Both sides see the goal on the right.

const SPEED := 150.0
const COLOURS: Array[Color] = [Color(0.3, 0.65, 1.0), Color(0.98, 0.38, 0.35)]

var velocity := Vector2.ZERO
## 1 if its team has scored in this episode, and -1 if the other has.
var scored := 0.0

var _steering := Vector2.ZERO

@onready var side := 1.0 - 2.0 * team
@onready var _pitch: Node2D = get_parent().get_parent()
@onready var _mate: Node2D = get_parent().get_child(1 - get_index())


func _draw() -> void:
	draw_circle(Vector2.ZERO, _pitch.PLAYER, COLOURS[team], true, -1, true)


func run(delta: float) -> void:
	if heuristic == "human" and self == _pitch.players[0]:
		_steering = Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	velocity = velocity.lerp(_steering * SPEED, 8.0 * delta)
	position = (position + velocity * delta).clamp(-_pitch.ROOM, _pitch.ROOM)


func get_obs() -> Dictionary:
	var to_ball: Vector2 = _pitch.ball - position
	var seen := [position, velocity, to_ball, to_ball.normalized(), _pitch.ball_velocity]
	seen.append(_mate.position - position)
	for rival: Node2D in _pitch.players.slice(2 - 2 * team, 4 - 2 * team):
		seen.append(rival.position - position)
	return {"pitch": seen.map(func(vector: Vector2) -> Vector2: return side * vector)}


func get_action_space() -> Dictionary:
	return {"steer": {"size": 2, "action_type": "continuous"}}


func set_action(action: Dictionary) -> void:
	_steering = side * Vector2(action["steer"][0], action["steer"][1]).limit_length()
	# The nearer of the two is paid a little for going to the ball.
	var to_ball: Vector2 = _pitch.ball - position
	if to_ball.length() < _mate.position.distance_to(_pitch.ball):
		add_reward(_steering.dot(to_ball.normalized()) / 200.0, "chasing")


func on_episode_begin() -> void:
	if self == _pitch.players[0]:
		_pitch.kick_off(rng)
	position = _pitch.ROOM * Vector2(-side * rng.randf_range(0.4, 0.9), rng.randf_range(-0.8, 0.8))
	velocity = Vector2.ZERO
	_steering = Vector2.ZERO
	scored = 0.0


func on_episode_end(_truncated: bool) -> void:
	record_stat("goal difference", scored)
