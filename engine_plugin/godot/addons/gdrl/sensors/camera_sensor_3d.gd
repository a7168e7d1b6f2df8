@tool
@icon("../icons/camera_sensor_3d.svg")
class_name RGBCameraSensor3D
extends ISensor3D
## Observes a picture along the node's -Z axis, drawn at the moment that it is observed.
##
## With a [SubViewport] as its child, it uses that one and the camera in it.

const _GdrlCameraViewport := preload("shared/camera_viewport.gd")

## The picture's width and height in pixels.
@export var render_image_resolution := Vector2i(36, 36)
## One channel instead of three.
@export var grayscale := false
## Leaves the background out, and adds a channel for opacity.
@export var transparent_bg := false
## The vertical field of view.
@export_range(1, 179, 1, "degrees") var fov := 75.0
## Nearer things are not drawn.
@export_range(0.01, 10, 0.01, "or_greater", "suffix:m") var near := 0.5
## Further things are not drawn.
@export_range(1, 4000, 1, "or_greater", "suffix:m") var far := 4000.0
## The render layers that it sees. Sensors draw themselves on layer 20.
@export_flags_3d_render var cull_mask := 0x7FFFF
## Shrinks the picture to [member resized_image_resolution] after drawing it.
@export var downscale_image := false
## The size after shrinking.
@export var resized_image_resolution := Vector2i(36, 36)
## How much larger [code]show_in_game[/code] shows the picture.
@export var displayed_image_scale_factor := Vector2i(3, 3)

## The viewport that it draws into.
var sub_viewport: SubViewport:
	get:
		return _gdrl_viewport.viewport()

var _gdrl_viewport := _GdrlCameraViewport.new(self)
var _camera: Camera3D


func _notification(what: int) -> void:
	if what == NOTIFICATION_READY and not Engine.is_editor_hint():
		_aim()


## The picture, with the top left pixel first.
func get_observation() -> Image:
	_aim()
	return _gdrl_viewport.capture()


## The name that Godot RL Agents has for [method get_observation].
func get_camera_pixel_encoding() -> Image:
	return get_observation()


## Channels, height and width, as Godot RL Agents declares a picture.
func get_camera_shape() -> Array:
	return _gdrl_viewport.shape()


func get_debug_lines() -> Array:
	var lines := []
	var half := Vector2(render_image_resolution.aspect(), 1.0) * tan(deg_to_rad(fov) / 2.0)
	var corners: Array[Vector2] = [half, half * Vector2(1, -1), -half, half * Vector2(-1, 1)]
	for index in 4:
		var from := Vector3(corners[index - 1].x, corners[index - 1].y, -1.0)
		lines.append_array(
			[Vector3.ZERO, from, from, Vector3(corners[index].x, corners[index].y, -1.0)]
		)
	return lines


func _aim() -> void:
	var viewport := sub_viewport
	if viewport.get_camera_3d() == null:
		_camera = Camera3D.new()
		_camera.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
		viewport.add_child(_camera)
	if _camera != null:
		_camera.set_perspective(fov, near, far)
		_camera.cull_mask = cull_mask
	if find_children("*", "RemoteTransform3D", false, false).is_empty():
		viewport.get_camera_3d().global_transform = global_transform
