extends AIController2D
## A winding way of 30 moves with one reward, at its end. Random play does not get there.
##
## params.picture shows it as a picture, and params.can_quit adds a choice that ends the episode.

const SIDE := 7
const MOVES := [Vector2i.LEFT, Vector2i.RIGHT, Vector2i.UP, Vector2i.DOWN]
const GOAL := Vector2i(0, SIDE - 1)

var cell := Vector2i.ZERO


func _ready():
	reset_after = 60


func get_obs():
	if not params.get("picture"):
		return {"x": cell.x, "y": cell.y}
	var image := Image.create_empty(2 * SIDE, 2 * SIDE, false, Image.FORMAT_L8)
	image.fill_rect(Rect2i(2 * cell, Vector2i(2, 2)), Color.WHITE)
	return {"view": image}


func get_obs_space():
	var axis := {"size": SIDE, "space": "discrete"}
	return {} if params.get("picture") else {"x": axis, "y": axis}


func get_action_space():
	return {"move": {"size": 5 if params.get("can_quit") else 4, "action_type": "discrete"}}


## A scripted player, which now and then stumbles.
func get_action():
	if rng.randf() < 0.1:
		return {"move": rng.randi_range(0, 3)}
	if _is_open(cell + Vector2i.DOWN):
		return {"move": 3}
	return {"move": 1 if cell.y % 4 == 0 else 0}


func set_action(action):
	if action["move"] == 4:
		end_episode()
	elif _is_open(cell + MOVES[action["move"]]):
		cell += MOVES[action["move"]]
	if cell == GOAL:
		reward += 1.0
		end_episode()


func on_episode_begin():
	cell = Vector2i.ZERO


func on_episode_end(_truncated):
	record_stat("success", float(cell == GOAL))
	record_stat("row", cell.y)


func _is_open(at):
	var gap = SIDE - 1 if at.y % 4 == 1 else 0
	return Rect2i(0, 0, SIDE, SIDE).has_point(at) and (at.y % 2 == 0 or at.x == gap)
