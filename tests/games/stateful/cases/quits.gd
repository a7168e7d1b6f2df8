extends "base.gd"
## The game closes when the player dies, between two decisions.


func _ready():
	ticks = 2


func die():
	reward -= 1.0
	State.lives -= 1
	quit()


func quit():
	get_tree().quit()
