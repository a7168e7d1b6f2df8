extends "base.gd"
## Moves a wall at each reset, and observes how far off a ray finds it.

var wall := StaticBody2D.new()


func _ready():
	var shape := CollisionShape2D.new()
	shape.shape = RectangleShape2D.new()
	wall.add_child(shape)
	add_child(wall)


func on_episode_begin():
	wall.position.x = rng.randf_range(50, 500)


func get_obs():
	var query := PhysicsRayQueryParameters2D.create(Vector2.ZERO, Vector2(1000, 0))
	var hit := get_world_2d().direct_space_state.intersect_ray(query)
	return {"error": hit.position.x + 10 - wall.position.x if hit else 1000.0}
