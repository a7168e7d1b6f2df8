extends AIController3D
## Each reset puts a body's face params.distance ahead of the rays. An area lies behind them.

var rays := RayCastSensor3D.new()
var body: CollisionObject3D
var entries := 0


func _ready():
	rays.n_rays_width = params.get("columns", 1)
	rays.n_rays_height = params.get("rows", 1)
	rays.class_sensor = params.get("classes", false)
	rays.boolean_class_mask = params.get("class_mask", 1)
	rays.collide_with_areas = params.get("body") == "Area3D"
	add_child(rays)
	body = _box(params.get("body", "StaticBody3D"))
	if body is RigidBody3D:
		body.gravity_scale = 0.0
	var trap := _box("Area3D")
	trap.collision_layer = 0
	trap.position.z = -20.0
	trap.body_entered.connect(func(_body): entries += 1)


func _physics_process(_delta):
	if n_steps == params.get("trap_at", -1):
		body.position = Vector3(0, 0, -20)


func get_obs():
	return {"rays": rays.get_observation(), "entries": entries}


func get_action_space():
	return {"wait": {"size": 1, "action_type": "discrete"}}


func on_episode_begin():
	var shift = params.get("shift", [0, 0])
	body.position = Vector3(shift[0], shift[1], params.get("distance", 2.0) + 0.5)
	entries = 0


func _box(kind) -> CollisionObject3D:
	var made = ClassDB.instantiate(kind)
	var shape := CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	made.add_child(shape)
	add_child.call_deferred(made)
	return made
