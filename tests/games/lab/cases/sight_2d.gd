extends AIController2D
## As sight_3d.gd, with ten pixels to its metre.

var rays := RaycastSensor2D.new()
var body: CollisionObject2D
var entries := 0


func _ready():
	rays.n_rays = params.get("columns", 1)
	rays.ray_length = 100
	rays.collide_with_areas = params.get("body") == "Area2D"
	add_child(rays)
	body = _box(params.get("body", "StaticBody2D"))
	if body is RigidBody2D:
		body.gravity_scale = 0.0
	var trap := _box("Area2D")
	trap.collision_layer = 0
	trap.position.x = -500.0
	trap.body_entered.connect(func(_body): entries += 1)


func _physics_process(_delta):
	if n_steps == params.get("trap_at", -1):
		body.position = Vector2(-500, 0)


func get_obs():
	return {"rays": rays.get_observation(), "entries": entries}


func get_action_space():
	return {"wait": {"size": 1, "action_type": "discrete"}}


func on_episode_begin():
	var direction := Vector2.from_angle(deg_to_rad(params.get("degrees", 0)))
	body.position = direction * (params.get("distance", 2.0) * 10.0 + 10.0)
	body.rotation = direction.angle()
	entries = 0


func _box(kind) -> CollisionObject2D:
	var made = ClassDB.instantiate(kind)
	var shape := CollisionShape2D.new()
	shape.shape = RectangleShape2D.new()
	made.add_child(shape)
	add_child.call_deferred(made)
	return made
