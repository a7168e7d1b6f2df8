extends Node2D
## A click starts it and flaps. It has no Input Map, and ends by a flag.

var is_running := false
var is_over := false
var points
var speed := 0.0
var flown := 0.0

@onready var bird: Node2D = Global.add(self, Area2D.new(), "Bird", {"position": Vector2(50, 150)})
@onready var again: Button = Global.add(self, Button.new(), "Again", {"visible": false})


func _input(event):
	if event is InputEventMouseButton and event.pressed and not is_over:
		points = points if is_running else 0
		is_running = true
		speed = -2.5


func _physics_process(delta):
	if not is_running or is_over:
		return
	speed += 0.08
	bird.position.y += speed
	flown += delta
	points = int(flown)
	is_over = bird.position.y < 0 or bird.position.y > 300
	again.visible = is_over
