@tool
extends VBoxContainer
## Shows what gdrl has discovered about a game with no agent, for the developer to correct.

const _Widgets := preload("widgets.gd")

const FILE := "res://bot.yaml"
const HINT := "This is what gdrl found. Correct any line, and train again. Yellow marks a doubt."

var editor := CodeEdit.new()

var _colours := CodeHighlighter.new()
## What discovery gave, or what the file held.
var _unedited := ""


func _init() -> void:
	editor.custom_minimum_size.y = _Widgets.scaled(220)
	editor.wrap_mode = TextEdit.LINE_WRAPPING_BOUNDARY
	editor.indent_wrapped_lines = true
	editor.indent_use_spaces = true
	editor.indent_size = 2
	editor.gutters_draw_line_numbers = true
	editor.syntax_highlighter = _colours
	var forget := _Widgets.button(
		"Discover Anew", "Reload", "Has the next training find all this again.", _forget
	)
	_Widgets.fill(self, [_Widgets.paragraph(HINT), editor, forget])
	theme_changed.connect(_follow_theme)
	show_text(FileAccess.get_file_as_string(FILE) if FileAccess.file_exists(FILE) else "")


func show_text(text: String) -> void:
	_unedited = text
	editor.text = text
	visible = not text.is_empty()
	_mark_doubts()
	# A dock has room for few lines, and the score is the one to read first.
	editor.set_line_as_first_visible.call_deferred(maxi(text.split("\n").find("score:"), 0))


## Saves any corrections into the project. Returns the flags that give them to gdrl.
func flags() -> Array:
	if visible and editor.text != _unedited:
		FileAccess.open(FILE, FileAccess.WRITE).store_string(editor.text)
		_unedited = editor.text
	elif visible and FileAccess.file_exists(FILE):
		show_text(FileAccess.get_file_as_string(FILE))
	var is_kept := visible and FileAccess.file_exists(FILE)
	return ["--bot", ProjectSettings.globalize_path(FILE)] if is_kept else []


func _forget() -> void:
	if FileAccess.file_exists(FILE):
		OS.move_to_trash(ProjectSettings.globalize_path(FILE))
	show_text("")


func _mark_doubts() -> void:
	for line in editor.get_line_count():
		if editor.get_line(line).contains("DOUBT: "):
			editor.set_line_background_color(line, Color(1.0, 0.8, 0.0, 0.2))


func _follow_theme() -> void:
	var plain := get_theme_color("font_color", "Label")
	for part: String in ["number", "symbol", "function", "member_variable"]:
		_colours.set(part + "_color", plain)
	_colours.clear_color_regions()
	_colours.add_color_region("#", "", Color(plain, 0.55), true)
