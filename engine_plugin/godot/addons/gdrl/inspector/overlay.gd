extends CanvasLayer
## Lays the inspector over the game, and marks the chosen agent in it.

## The person wants the agent that many places further on.
signal stepped(places: int)

const _LineChart := preload("line_chart.gd")
const _Probe := preload("probe.gd")
const _Readout := preload("readout.gd")

const WIDTH := 264.0
const FONT_SIZE := 12

var probe: _Probe

var _panel := PanelContainer.new()
var _scroll := ScrollContainer.new()
var _content := VBoxContainer.new()
var _title := Label.new()
var _subtitle := Label.new()
var _last_episode := Label.new()
var _readout := _Readout.new()
var _chart := _LineChart.new()
var _marker := Node2D.new()


func _init() -> void:
	name = "GdrlInspector"
	layer = 128
	process_mode = PROCESS_MODE_ALWAYS
	auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
	_marker.draw.connect(_draw_marker)
	add_child(_marker)
	_panel.theme = _own_theme()
	add_child(_panel)
	_scroll.horizontal_scroll_mode = ScrollContainer.SCROLL_MODE_DISABLED
	_panel.add_child(_scroll)
	_content.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	_scroll.add_child(_content)
	var header := HBoxContainer.new()
	_title.text = "No agent yet"
	_title.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	_title.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	_title.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	for part: Control in [_button("<", -1), _title, _button(">", 1)]:
		header.add_child(part)
	for label: Label in [_subtitle, _last_episode]:
		label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
		label.modulate.a = 0.7
	_chart.plot_height = 64.0
	for part: Control in [header, _subtitle, _chart, _last_episode, _readout]:
		_content.add_child(part)


func follow(chosen: _Probe) -> void:
	probe = chosen
	_readout.probe = chosen
	_chart.clear()
	chosen.episode_began.connect(_chart.clear)
	chosen.rewarded.connect(_chart.add)


func show_agent(index: int, count: int, player: String) -> void:
	_title.text = "/".join(probe.agent.path.split("/").slice(-2))
	_subtitle.text = "Agent %d of %d, played by %s" % [index + 1, count, player]
	if probe.error:
		_subtitle.text += "\nThis agent " + probe.error
	var parts := PackedStringArray()
	for term: String in probe.last_sums:
		parts.append("%s %s" % [term, _LineChart.short(probe.last_sums[term])])
	_last_episode.text = "Last episode: " + ", ".join(parts)
	_last_episode.visible = not parts.is_empty()


func _process(_delta: float) -> void:
	# It keeps its size on screen, however the game stretches its canvas.
	var root := get_tree().root
	var stretch := root.get_final_transform().get_scale()
	if root.content_scale_mode == Window.CONTENT_SCALE_MODE_VIEWPORT:
		stretch = Vector2.ONE
	scale = Vector2.ONE * DisplayServer.screen_get_scale() / stretch
	var room := root.get_visible_rect().size / scale
	_scroll.custom_minimum_size = Vector2(WIDTH, minf(_content.size.y, room.y - 12.0))
	_panel.reset_size()
	_panel.position = Vector2(room.x - _panel.size.x, 0)
	_marker.queue_redraw()


func _draw_marker() -> void:
	var node: Node = probe.agent.node if probe != null and probe.agent.present else null
	if node == null or node.get_viewport() != get_viewport():
		return
	var at := Vector2.INF
	var camera := get_viewport().get_camera_3d()
	if node is Node2D:
		at = node.get_global_transform_with_canvas().origin
	elif camera != null and not camera.is_position_behind(node.global_position):
		at = camera.unproject_position(node.global_position)
	if at.is_finite():
		_marker.draw_circle(at / scale, 22.0, Color(0, 0, 0, 0.5), false, 4.0, true)
		_marker.draw_circle(at / scale, 22.0, _Readout.ACCENT, false, 2.0, true)


func _button(text: String, places: int) -> Button:
	var button := Button.new()
	button.text = " %s " % text
	button.tooltip_text = "Shift+F3 goes to the next agent, and F3 closes this."
	# With the focus, it would take the keys that steer the game.
	button.focus_mode = Control.FOCUS_NONE
	button.pressed.connect(stepped.emit.bind(places))
	return button


## The game's own theme may have a font or colours that do not suit it.
func _own_theme() -> Theme:
	var own := Theme.new()
	own.default_font = ThemeDB.fallback_font
	own.default_font_size = FONT_SIZE
	own.set_color("font_color", "Label", Color(0.9, 0.9, 0.9))
	var backdrop := StyleBoxFlat.new()
	backdrop.bg_color = Color(0.1, 0.11, 0.13, 0.88)
	backdrop.set_content_margin_all(6)
	own.set_stylebox("panel", "PanelContainer", backdrop)
	return own
