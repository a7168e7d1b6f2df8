extends Node2D


func _ready() -> void:
	var fading := create_tween()
	fading.tween_property(self, "position:y", position.y - 40.0, 1.0)
	fading.tween_callback(hide)
	# A lifetime, however long, is no leak.
	if not Game.has("leak"):
		fading.tween_callback(queue_free).set_delay(40.0)


func _draw() -> void:
	draw_circle(Vector2.ZERO, 3.0, Color.VIOLET)
