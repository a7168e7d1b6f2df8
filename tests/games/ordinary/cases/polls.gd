extends "base.gd"

var bullet := VisibleOnScreenNotifier2D.new()


func _ready():
	add_child(bullet)


func tick():
	bullet.position = Vector2(50 * ticks, 50)


func get_obs():
	return {"seen": bullet.is_on_screen()}
