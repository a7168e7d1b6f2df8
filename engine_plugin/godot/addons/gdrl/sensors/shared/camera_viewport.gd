@tool
extends RefCounted
## Manages a camera sensor's viewport, and takes its pictures.

const _ViewportCapture := preload("viewport_capture.gd")
const _RendererFallback := preload("renderer_fallback.gd")
const _Report := preload("../../common/report.gd")

const NO_DISPLAY := (
	"The camera %s cannot draw without a display.\n"
	+ "Leave out --headless. gdrl does that for a camera that observes at the start."
)
const DEFAULT_SIZE := Vector2i(36, 36)
const FORMATS := {1: Image.FORMAT_L8, 3: Image.FORMAT_RGB8, 4: Image.FORMAT_RGBA8}
const PREVIEWS := "GdrlPreviews"

## Whether the viewport is a child that the scene brought.
var is_adopted := false

var _sensor: Node
var _viewport: SubViewport
var _preview: TextureRect
var _has_drawn := false


func _init(sensor: Node) -> void:
	_sensor = sensor


func viewport() -> SubViewport:
	if _viewport == null:
		var own := _sensor.find_children("*", "SubViewport", false, false)
		is_adopted = not own.is_empty()
		_viewport = own[0] if is_adopted else SubViewport.new()
		_viewport.render_target_update_mode = SubViewport.UPDATE_DISABLED
		if not is_adopted:
			_viewport.gui_disable_input = true
			_sensor.add_child(_viewport, false, Node.INTERNAL_MODE_BACK)
	if not is_adopted or _sensor.render_image_resolution != DEFAULT_SIZE:
		_viewport.size = _sensor.render_image_resolution
	if not is_adopted or _sensor.transparent_bg:
		_viewport.transparent_bg = _sensor.transparent_bg
	return _viewport


## Returns the picture's channels, height and width.
func shape() -> Array:
	var size: Vector2i = viewport().size
	if _sensor.downscale_image:
		size = _sensor.resized_image_resolution
	var colours := 4 if _viewport.transparent_bg else 3
	return [1 if _sensor.grayscale else colours, size.y, size.x]


## Takes a picture. Returns null with no display, where it could only be black.
func capture() -> Image:
	if DisplayServer.get_name() == "headless":
		_Report.fail(NO_DISPLAY % _sensor.get_path(), "display")
		return null
	# Interpolation would show things where they were between two ticks.
	if _Report.has_trainer() and _sensor.get_tree().physics_interpolation:
		_sensor.get_tree().physics_interpolation = false
	var sizes := shape()
	if not _has_drawn and _sensor is Node3D:
		_RendererFallback.note_3d_camera()
		if _RendererFallback.is_active():
			_RendererFallback.add_ambient_light(_viewport.find_world_3d())
			_Report.warn_trainer(_RendererFallback.NOTICE)
	_has_drawn = true
	var image := _ViewportCapture.capture(_viewport)
	if _sensor.downscale_image:
		image.resize(sizes[2], sizes[1], Image.INTERPOLATE_NEAREST)
	image.convert(FORMATS[sizes[0]])
	if _sensor.show_in_game:
		_show(image)
	elif _preview != null:
		_preview.free()
	return image


func _show(image: Image) -> void:
	if _preview == null:
		_preview = TextureRect.new()
		_preview.texture = ImageTexture.new()
		_preview.texture_filter = CanvasItem.TEXTURE_FILTER_NEAREST
		_sensor.tree_exited.connect(_preview.queue_free)
		_previews().add_child(_preview)
	_preview.custom_minimum_size = image.get_size() * _sensor.displayed_image_scale_factor
	# A new texture would show as white until the next repaint.
	_preview.texture.set_image(image)


func _previews() -> Container:
	var root := _sensor.get_tree().root
	if not root.has_meta(PREVIEWS):
		var layer := CanvasLayer.new()
		var flow := HFlowContainer.new()
		flow.set_anchors_preset(Control.PRESET_TOP_WIDE)
		flow.mouse_filter = Control.MOUSE_FILTER_IGNORE
		layer.add_child(flow)
		root.add_child.call_deferred(layer, false, Node.INTERNAL_MODE_BACK)
		root.set_meta(PREVIEWS, flow)
	return root.get_meta(PREVIEWS)
