extends AIController2D
## Sees the board from its own side, so that one policy can play both.

@onready var _board: Node2D = get_parent()


func get_obs() -> Dictionary:
	var mine := PackedFloat32Array()
	var theirs := PackedFloat32Array()
	for holder: int in _board.cells:
		mine.append(float(holder == team))
		theirs.append(float(holder == 1 - team))
	return {"mine": mine, "theirs": theirs}


func get_action_space() -> Dictionary:
	return {"cell": {"size": 9, "action_type": "discrete"}}


func get_action_mask() -> Dictionary:
	return {"cell": _board.cells.map(func(holder: int) -> bool: return holder == _board.EMPTY)}


func set_action(action: Dictionary) -> void:
	_board.play(action["cell"])


func on_episode_begin() -> void:
	if team == 0:
		_board.start(rng.randi_range(0, 1))
