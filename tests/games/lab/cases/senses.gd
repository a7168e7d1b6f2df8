extends AIController2D
## Has no get_obs(), and one sensor of each kind. Each episode puts three boxes at params.places.
##
## Lengths are in metres, of ten pixels in 2D. In 3D the plane is X and Z.

var ending := ""
var unit := 1.0
var boxes := []
var walker
var limb


func _ready():
	ending = params.dimension
	unit = 10.0 if ending == "2D" else 1.0
	walker = _collider("RigidBody", 0, self)
	limb = _collider("RigidBody", 0, self)
	var joint = ClassDB.instantiate("PinJoint" + ending)
	add_child(joint)
	joint.node_a = walker.get_path()
	joint.node_b = limb.get_path()
	for index in 3:
		boxes.append(
			_collider(["StaticBody", "CharacterBody", "Area"][index], index + 1, get_parent())
		)
		boxes[-1].add_to_group("boxes")
	walker.add_to_group("boxes")
	var seeing := {"collide_with_areas": true, "collide_with_bodies": true}
	var rays := {"n_rays": 1, "n_rays_width": 1, "n_rays_height": 1, "ray_length": 10 * unit}
	var classes := {"collision_mask": 3, "class_layers": 3, "class_sensor": true}
	var ahead = _sensor("Rays", "RaycastSensor", seeing.merged(rays).merged(classes))
	if ending == "3D":
		ahead.rotation.y = PI / 2
	var cells := {"cell_width": 2 * unit, "cell_height": 2 * unit, "grid_size_x": 5}
	_sensor("Grid", "GridSensor", seeing.merged(cells).merged({"detection_mask": 3}))
	var finder = _sensor("Position", "PositionSensor", {"max_distance": 5 * unit})
	finder.objects_to_observe.assign([boxes[0]])
	_sensor("Nearest", "NearestSensor", {"group": &"boxes", "max_distance": 5 * unit})
	_sensor("Body", "BodySensor", {"max_speed": 10 * unit}).joints.assign([joint])


func get_action_space():
	return {"wait": {"size": 1, "action_type": "discrete"}}


func on_episode_begin():
	for index in 3:
		boxes[index].position = _vector(params.places[index])
	var turn: float = params.get("turn", 0.0)
	walker.rotation = _turned(turn)
	limb.rotation = _turned(turn + params.get("bend", 0.0))
	walker.linear_velocity = _vector(params.get("velocity", [0, 0]))
	limb.angular_velocity = _turned(params.get("spin", 0.0))


func _vector(pair):
	if ending == "2D":
		return Vector2(pair[0], pair[1]) * unit
	return Vector3(pair[0], 0, pair[1])


func _turned(angle):
	if ending == "2D":
		return angle
	return Vector3(0, -angle, 0)


func _sensor(title, kind, properties):
	for entry in ProjectSettings.get_global_class_list():
		if entry["class"].nocasecmp_to(kind + ending) == 0:
			var sensor = load(entry.path).new()
			sensor.name = title
			for property in properties:
				sensor.set(property, properties[property])
			walker.add_child(sensor)
			return sensor


func _collider(kind, layers, parent):
	var made = ClassDB.instantiate(kind + ending)
	var shape = ClassDB.instantiate("CollisionShape" + ending)
	shape.shape = ClassDB.instantiate("RectangleShape2D" if ending == "2D" else "BoxShape3D")
	shape.shape.size *= 0.5 if ending == "2D" else 1.0
	made.collision_layer = layers
	made.collision_mask = 0
	made.set("gravity_scale", 0.0)
	made.add_child(shape)
	parent.add_child(made)
	return made
