extends AIController3D
## A pile of crates, of which it shoves one. It has no code to put them back.

var crates := []


func _ready():
	reset_after = 90
	_box(StaticBody3D.new(), Vector3(20, 1, 20), Vector3(0, -0.5, 0))
	for index in 5:
		var place := Vector3(0.2 * index, 0.5 + 1.05 * index, 0.1 * index)
		crates.append(_box(RigidBody3D.new(), Vector3.ONE, place))


func get_obs():
	return {"crates": crates.map(func(crate): return crate.position)}


func get_action_space():
	return {"shove": {"size": 1, "action_type": "continuous"}}


func set_action(action):
	crates[0].apply_central_impulse(Vector3(action.shove[0], 0, 0.2))
	reward += crates[0].position.x


func on_episode_begin():
	crates[-1].linear_velocity.z = rng.randf()


func _box(body, size, place):
	var shape := CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	shape.shape.size = size
	body.add_child(shape)
	body.position = place
	add_child(body)
	return body
