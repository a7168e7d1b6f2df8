extends "guess.gd"
## Shows the card in the way that params.shown says. Of a picture and numbers, only one shows it.

var _is_in_picture := true


func _ready():
	frame_stack = params.shown.get("frames", 1)


func get_obs():
	var obs := {}
	if params.shown.get("picture"):
		obs["picture"] = Image.create_empty(15, 9, false, Image.FORMAT_RGB8)
		if _is_in_picture:
			obs.picture.fill_rect(Rect2i(5 * card, 0, 5, 9), Color.WHITE)
	if params.shown.get("numbers"):
		var value := -1.0 if params.shown.get("picture") and _is_in_picture else float(card)
		obs["numbers"] = [value, value * value, 7.0].slice(0, params.shown.numbers)
	return obs if obs else {"card": card}


func get_obs_space():
	return {} if params.shown else {"card": {"size": 3, "space": "discrete"}}


func on_episode_begin():
	card = rng.randi_range(0, 2)
	target = [1.5, 5.5, 8.5][card]
	_is_in_picture = not params.shown.get("numbers") or rng.randf() < 0.5
