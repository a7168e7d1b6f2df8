extends "guess.gd"
## The same game with the smallest of pictures, which keeps stored runs small.


func get_obs():
	var picture := Image.create_empty(3, 2, false, Image.FORMAT_RGB8)
	picture.set_pixel(card, 0, Color.ORANGE)
	return {"card": picture, "numbers": [target]}


func get_obs_space():
	return {}
