@tool
@icon("../icons/camera_sensor_2d.svg")
class_name RGBCameraSensor2D
extends ISensor2D
## Observes a picture of the 2D world around the node, drawn at the moment that it is observed.
##
## With a [SubViewport] as its child, it uses that one and the camera in it.

const _GdrlCameraViewport := preload("shared/camera_viewport.gd")

## The picture's width and height in pixels.
@export var render_image_resolution := Vector2i(36, 36)
## One channel instead of three.
@export var grayscale := false
## Leaves the background out, and adds a channel for opacity.
@export var transparent_bg := false
## Pixels of the picture for each pixel of the world.
@export var camera_zoom_factor := Vector2(0.1, 0.1)
## Whether the picture stays upright when the node turns.
@export var ignore_rotation := true
## The visibility layers that it sees. Sensors draw themselves on layer 20.
@export_flags_2d_render var cull_mask := 0x7FFFF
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
	var half := Vector2(render_image_resolution) / camera_zoom_factor / 2.0
	var corners: Array[Vector2] = [half, half * Vector2(1, -1), -half, half * Vector2(-1, 1)]
	for index in 4:
		for corner: Vector2 in [corners[index - 1], corners[index]]:
			lines.append(to_local(_frame() * corner))
	return lines


func _aim() -> void:
	var viewport := sub_viewport
	if viewport.world_2d != get_world_2d():
		viewport.world_2d = get_world_2d()
		viewport.canvas_item_default_texture_filter = (
			get_viewport().canvas_item_default_texture_filter
		)
	if viewport.get_camera_2d() != null:
		viewport.get_camera_2d().enabled = false
	viewport.disable_3d = true
	viewport.canvas_cull_mask = cull_mask
	var centred := Transform2D(0.0, camera_zoom_factor, 0.0, Vector2(viewport.size) / 2.0)
	viewport.canvas_transform = centred * _frame().inverse()


func _frame() -> Transform2D:
	return Transform2D(0.0 if ignore_rotation else global_rotation, global_position)
