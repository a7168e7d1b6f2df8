extends CharacterBody2D
## The player. It knows nothing about learning.

signal crashed

const SPEED := 220.0
const GRIP := 6.0

var steering := Vector2.ZERO


func _physics_process(delta: float) -> void:
	velocity = velocity.lerp(steering.limit_length() * SPEED, GRIP * delta)
	if move_and_collide(velocity * delta):
		velocity = Vector2.ZERO
		crashed.emit()
