extends AIController2D
## A ray leaves a character from behind, through its body and its hitbox, for a wall 5 metres off.

var rays: Node

var _suffix: String


func _ready():
	_suffix = params.dimension
	var is_flat := _suffix == "2D"
	var ahead = Vector2(10, 0) if is_flat else Vector3(0, 0, 1)
	var size: float = params.get("scale", 1.0)
	rays = RaycastSensor2D.new() if is_flat else RayCastSensor3D.new()
	for count in ["n_rays", "n_rays_width", "n_rays_height"]:
		rays.set(count, 1)
	rays.ray_length = 10 * ahead.length()
	rays.collide_with_areas = true
	rays.exclude_own_body = params.get("exclude", true)
	var player := _box("CharacterBody", self, ahead * 0.0)
	var holder = ClassDB.instantiate("Node" + _suffix)
	player.add_child(holder)
	holder.add_child(rays)
	(holder if params.get("scales_parent") else rays).scale *= size
	if params.get("crosses"):
		holder.position = -2.5 * ahead
		_box("Area", player, ahead)
	_box("StaticBody", self, holder.position + ahead * (5.0 * size + 0.5))


func get_obs():
	return {"rays": rays.get_observation()}


func get_action_space():
	return {"wait": {"size": 1, "action_type": "discrete"}}


func _box(kind, parent, place) -> Node:
	var made = ClassDB.instantiate(kind + _suffix)
	var shape = ClassDB.instantiate("CollisionShape" + _suffix)
	shape.shape = RectangleShape2D.new() if _suffix == "2D" else BoxShape3D.new()
	shape.shape.size *= 0.5 if _suffix == "2D" else 1.0
	made.position = place
	made.add_child(shape)
	parent.add_child(made)
	return made
