extends "guess.gd"
## Plays as its base class, but the card is a bright stripe in a picture that the script paints.


func get_obs():
	var size = Vector2i(params.get("size", 15), params.get("size", 9))
	var picture := Image.create_empty(size.x, size.y, false, Image.FORMAT_RGB8)
	if not params.get("blank"):
		picture.fill_rect(Rect2i(5 * card, 0, 5, 9), Color.ORANGE)
	return {"card": picture, "numbers": [target]}


func get_obs_space():
	return {}
