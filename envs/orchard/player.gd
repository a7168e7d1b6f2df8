extends CharacterBody2D

signal caught_apple
signal crashed

const SPEED := 260.0
const JUMP_SPEED := 480.0
const GRAVITY := 1300.0


func _physics_process(delta: float) -> void:
	velocity.x = Input.get_axis("move_left", "move_right") * SPEED
	velocity.y += GRAVITY * delta
	if Input.is_action_just_pressed("jump") and is_on_floor():
		velocity.y = -JUMP_SPEED
	move_and_slide()
	position.x = clampf(position.x, 60.0, get_viewport_rect().size.x - 60.0)


func catch_apple() -> void:
	Basket.apples += 1
	caught_apple.emit()


func crash() -> void:
	if not is_queued_for_deletion():
		crashed.emit()
		queue_free()
