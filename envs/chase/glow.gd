@tool
extends Node2D
## A glowing disc.

@export var radius := 10.0
@export var color := Color.WHITE


func _draw() -> void:
	for ring in 4:
		draw_circle(Vector2.ZERO, radius * (1.25 + 0.25 * ring), Color(color, 0.07))
	draw_circle(Vector2.ZERO, radius, color, true, -1.0, true)
	draw_circle(Vector2.ZERO, radius * 0.55, color.lightened(0.35), true, -1.0, true)
