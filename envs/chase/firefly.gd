extends Node2D
## Drifts about, and veers away from the hunter.

const SPEED := 70.0
const WARY_WITHIN := 90.0
const ROOM := Vector2(200, 95)

@export var hunter: Node2D

var velocity := Vector2.RIGHT


func _physics_process(delta: float) -> void:
	var away := position - hunter.position
	if away.length() < WARY_WITHIN:
		velocity += away.normalized() * SPEED * 3.0 * delta
	velocity = velocity.normalized() * SPEED
	position += velocity * delta
	var inside := position.clamp(-ROOM, ROOM)
	if inside != position:
		velocity = velocity.bounce((inside - position).normalized())
		position = inside
