extends CharacterBody3D
## The player. It knows nothing about learning.

const SPEED := 6.0
const GRIP := 10.0
const JUMP := 8.0
const GRAVITY := 22.0

var steering := Vector2.ZERO
var wants_jump := false
## Kept here because is_on_floor() would outlive a teleport.
var grounded := false


func _physics_process(delta: float) -> void:
	var wish := steering.limit_length() * SPEED
	velocity.x = lerpf(velocity.x, wish.x, GRIP * delta)
	velocity.z = lerpf(velocity.z, wish.y, GRIP * delta)
	velocity.y = JUMP if wants_jump and grounded else velocity.y - GRAVITY * delta
	grounded = false
	var hit := move_and_collide(velocity * delta)
	if hit:
		grounded = hit.get_normal().y > 0.7
		velocity = velocity.slide(hit.get_normal())
		move_and_collide(hit.get_remainder().slide(hit.get_normal()))
