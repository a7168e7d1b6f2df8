@tool
extends RefCounted
## Makes controls that follow the editor's theme, and that fit a narrow dock.


static func button(text: String, icon: String, tip: String, action: Callable) -> Button:
	var made := Button.new()
	made.text = text
	made.tooltip_text = tip
	made.size_flags_horizontal = Control.SIZE_EXPAND_FILL if text else Control.SIZE_FILL
	made.pressed.connect(action)
	var follow_theme := func() -> void: made.icon = made.get_theme_icon(icon, "EditorIcons")
	made.theme_changed.connect(follow_theme)
	return made


static func paragraph(text: String = "") -> Label:
	var made := Label.new()
	made.text = text
	made.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	return made


static func heading(text: String) -> Label:
	var made := Label.new()
	made.text = text
	made.theme_type_variation = "HeaderSmall"
	return made


static func fill(container: Container, children: Array[Control]) -> Container:
	for child in children:
		container.add_child(child)
	return container


## Returns a length in the editor's scale.
static func scaled(pixels: float) -> float:
	return pixels * EditorInterface.get_editor_scale()
