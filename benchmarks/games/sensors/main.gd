extends Node
## Sixteen characters walk among boxes, each with the sensor that BENCHMARK_SENSOR names.
##
## It prints its first readings, and then the time of a decision with its eight ticks. It uses only
## names that gdrl's addon and Godot RL Agents' share.

const REPEAT := 8
const CARRIERS := 16
const BOXES := 12
const COMPARED_DECISIONS := 20
const GRID := {"detection_mask": 3, "collide_with_bodies": true, "collide_with_areas": true}

var _kind := OS.get_environment("BENCHMARK_SENSOR")
var _flat := _kind.ends_with("2D")
var _unit := 20.0 if _flat else 1.0
var _rng := RandomNumberGenerator.new()
var _carriers: Array[Node] = []
var _sensors: Array[Node] = []
var _readings := []
var _ticks := 0
var _began := 0


func _ready() -> void:
	_rng.seed = 1
	for index in CARRIERS:
		var home := Vector2(index * 40.0, 0)
		var boxes := range(BOXES).map(_add_box.bind(home))
		_carriers.append(_new_collider("CharacterBody", 0))
		_put(_carriers[-1], home, index)
		add_child(_carriers[-1])
		var sensor := _new_sensor(boxes)
		if sensor != null:
			_carriers[-1].add_child(sensor)
			_sensors.append(sensor)
	get_tree().physics_frame.connect(_observe)


func _physics_process(_delta: float) -> void:
	_ticks += 1
	for carrier in _carriers:
		if _flat:
			carrier.rotate(0.02)
			carrier.velocity = carrier.transform.x * 3.0 * _unit
		else:
			carrier.rotate_y(0.02)
			carrier.velocity = carrier.basis.x * 3.0
		carrier.move_and_slide()


func _observe() -> void:
	if _ticks == 0 or _ticks % REPEAT != 0:
		return
	for sensor in _sensors:
		var values: Variant = sensor.get_observation()
		if _began == 0:
			_readings.append_array(Array(values))
	var timed := _ticks / float(REPEAT) - COMPARED_DECISIONS
	var elapsed := Time.get_ticks_usec() - _began
	if timed == 0:
		print("readings=", JSON.stringify(_readings))
		_began = Time.get_ticks_usec()
	elif timed > 0 and elapsed > OS.get_environment("BENCHMARK_SECONDS").to_float() * 1e6:
		print("usec ", elapsed / timed / CARRIERS)
		get_tree().quit()


func _new_sensor(boxes: Array) -> Node:
	var settings := {
		"RaycastSensor2D": {"n_rays": 32, "ray_length": 200},
		"RayCastSensor3D":
		{"n_rays_width": 12, "n_rays_height": 12, "cone_width": 120, "cone_height": 30},
		"GridSensor2D": GRID.merged({"grid_size_x": 9, "grid_size_y": 9}),
		"GridSensor3D": GRID.merged({"grid_size_x": 9, "grid_size_z": 8}),
		"PositionSensor2D": {"max_distance": 120.0, "debug_lines": false},
		"PositionSensor3D":
		{"max_distance": 6.0, "debug_lines": false, "use_separate_direction": true},
	}
	for entry in ProjectSettings.get_global_class_list():
		if entry["class"] == _kind:
			var sensor: Node = load(entry.path).new()
			for property: String in settings[_kind]:
				sensor.set(property, settings[_kind][property])
			if "objects_to_observe" in sensor:
				sensor.objects_to_observe.assign(boxes)
			return sensor
	return null


func _add_box(index: int, home: Vector2) -> Node:
	var box := _new_collider(["StaticBody", "CharacterBody", "Area"][index % 3], 1 + index % 3)
	_put(box, home + Vector2(_rng.randf_range(-8, 8), _rng.randf_range(-8, 8)), _rng.randf())
	add_child(box)
	return box


func _new_collider(kind: String, layers: int) -> Node:
	var ending := "2D" if _flat else "3D"
	var collider: Node = ClassDB.instantiate(kind + ending)
	var shape: Node = ClassDB.instantiate("CollisionShape" + ending)
	shape.shape = ClassDB.instantiate("RectangleShape2D" if _flat else "BoxShape3D")
	collider.collision_layer = layers
	collider.collision_mask = 0
	collider.add_child(shape)
	return collider


func _put(node: Node, place: Vector2, angle: float) -> void:
	if _flat:
		node.transform = Transform2D(angle, place * _unit)
	else:
		node.transform = Transform3D(Basis(Vector3.UP, angle), Vector3(place.x, 0, place.y))
