extends AIController3D
## Its camera faces a wall with the step's number as its colour, and a red top left corner.
##
## Each episode puts the corner in place anew, and params.end_at paints once more and ends it.

var eye
var wall
var corner
var steps := 0


func _ready():
	frame_stack = params.get("frames", 1)
	position.x = get_index() * 1000
	if params.get("flat"):
		_build_flat()
	else:
		_build_deep()
	eye.name = "Eye"
	eye.render_image_resolution = Vector2i(48, 32)
	eye.transparent_bg = params.get("transparent", false)
	eye.grayscale = params.get("gray", false)
	eye.show_in_game = true
	add_child(eye)


func _physics_process(_delta):
	if n_steps == params.get("end_at", -1):
		_paint(15)
		end_episode()
		_paint(14)
		corner.position.x += 500


func get_action_space():
	return {"pick": {"size": 2, "action_type": "discrete"}}


func set_action(_action):
	steps += 1
	_paint(steps % 14)


func on_episode_begin():
	steps = 0
	corner.position.x = position.x - 24 if corner is Control else -18
	_paint(0)


func _paint(number):
	var colour := Color8(0, 40 + 12 * number, 40 + 40 * get_index())
	if wall is Control:
		wall.modulate = colour
	else:
		wall.material_override.albedo_color = colour


func _build_flat():
	eye = RGBCameraSensor2D.new()
	eye.camera_zoom_factor = Vector2.ONE
	eye.position.x = position.x
	wall = ColorRect.new()
	corner = ColorRect.new()
	corner.color = Color.RED
	wall.size = Vector2(48, 32)
	corner.size = Vector2(12, 8)
	for part in [wall, corner]:
		part.position = Vector2(position.x - 24, -16)
		add_child(part)


func _build_deep():
	eye = RGBCameraSensor3D.new()
	eye.fov = 90
	eye.far = 100
	wall = _quad(Vector2(60, 40), Vector3(0, 0, -16.1))
	corner = _quad(Vector2(12, 8), Vector3(0, 12, -16))


func _quad(size, place):
	var quad := MeshInstance3D.new()
	quad.mesh = QuadMesh.new()
	quad.mesh.size = size
	quad.position = place
	quad.material_override = StandardMaterial3D.new()
	if not params.get("shaded"):
		quad.material_override.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	quad.material_override.albedo_color = Color.RED
	add_child(quad)
	return quad
