extends Node2D
## A runner that stands until its first jump, and can jump again only once it has landed.

var metres := 0
var speed := Vector2.ZERO

@onready var runner: Node2D = Global.add(self, Area2D.new(), "Runner", {})


func _physics_process(_delta):
	if Input.is_key_pressed(KEY_SPACE) and runner.position.y == 0:
		speed = Vector2(2, -6)
	speed.y += 0.25
	runner.position = (runner.position + speed).min(Vector2(INF, 0))
	metres = int(runner.position.x / 50)
	if metres > 10:
		get_tree().reload_current_scene()
