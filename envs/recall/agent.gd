extends AIController2D
## Is carried past a lamp, which goes out. At the fork it must take the door of that colour.
##
## Nothing that it does in the corridor changes what it sees, so it has only its memory.

const SPEED := 240.0
const LAMP_UNTIL := -120.0
const FORK := 160.0

var _right_way := 0
var _way := 0

@onready var _lamp: Polygon2D = $"../Lamp"
@onready var _doors := {-1: $"../GoldDoor", 1: $"../BlueDoor"}


func _physics_process(delta: float) -> void:
	if heuristic == "human":
		_way = int(Input.get_axis("ui_up", "ui_down"))
	_lamp.color = _doors[_right_way].color if position.x < LAMP_UNTIL else Color(0.1, 0.13, 0.22)
	if position.x < FORK:
		position.x = minf(position.x + SPEED * delta, FORK)
		return
	position.y += _way * SPEED * delta
	if absf(position.y) > 50.0:
		var right := signf(position.y) == _right_way
		reward += 1.0 if right else -1.0
		record_stat("success", float(right))
		end_episode()


func get_obs() -> Dictionary:
	return {"lamp": _right_way if position.x < LAMP_UNTIL else 0, "place": position}


func get_action_space() -> Dictionary:
	return {"door": {"size": 2, "action_type": "discrete"}}


func set_action(action: Dictionary) -> void:
	_way = 1 if action["door"] == 1 else -1


func on_episode_begin() -> void:
	position = Vector2(-180, 0)
	_right_way = 1 if rng.randf() < 0.5 else -1
	_way = 0
