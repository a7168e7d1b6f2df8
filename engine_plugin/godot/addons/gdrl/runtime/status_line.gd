extends CanvasLayer
## Shows a line of status text in the corner of the window.

var _label := Label.new()


func _init() -> void:
	name = "GdrlStatus"
	layer = 128
	var backdrop := StyleBoxFlat.new()
	backdrop.bg_color = Color(0, 0, 0, 0.55)
	backdrop.set_content_margin_all(4)
	_label.add_theme_stylebox_override("normal", backdrop)
	_label.add_theme_font_size_override("font_size", 13)
	_label.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	_label.set_anchors_preset(Control.PRESET_BOTTOM_LEFT)
	_label.grow_vertical = Control.GROW_DIRECTION_BEGIN
	add_child(_label)


func show_text(text: String) -> void:
	visible = not text.is_empty()
	_label.text = "gdrl: " + text
