extends Area2D
## An apple that falls, or a barrel that rolls. Both are freed when they leave the screen.

var velocity := Vector2.ZERO


func _physics_process(delta: float) -> void:
	position += velocity * delta


func _on_body_entered(player: Node2D) -> void:
	if is_in_group("apples"):
		player.catch_apple()
		queue_free()
	else:
		player.crash()
