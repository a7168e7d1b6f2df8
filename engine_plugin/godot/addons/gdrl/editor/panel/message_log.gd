@tool
extends RichTextLabel
## Lists gdrl's warnings, errors and advice. A script's line is a link that opens it.

const MOST_MESSAGES := 100
const COLOURS := {"error": "error_color", "warning": "warning_color", "advice": "accent_color"}

## The `message` events, newest last.
var messages: Array[Dictionary] = []


## [param location] has a "file" and a "line".
static func open_script(location: Dictionary) -> void:
	var script: Script = (
		load(location.file) if ResourceLoader.exists(location.file, "Script") else null
	)
	if script != null:
		EditorInterface.set_main_screen_editor("Script")
		EditorInterface.edit_script(script, int(location.line))


func _init() -> void:
	fit_content = true
	selection_enabled = true
	context_menu_enabled = true
	visible = false
	meta_clicked.connect(open_script)
	theme_changed.connect(_rewrite)


func add(message: Dictionary) -> void:
	messages.append(message)
	messages = messages.slice(-MOST_MESSAGES)
	_rewrite()


func say(level: String, words: String) -> void:
	add({"level": level, "text": words})


func forget() -> void:
	messages = []
	_rewrite()


## Nothing is parsed as BBCode, since a game's own text may hold brackets.
func _rewrite() -> void:
	clear()
	visible = not messages.is_empty()
	for index in messages.size():
		var message := messages[index]
		if index > 0:
			newline()
		if COLOURS.has(message.level):
			push_color(get_theme_color(COLOURS[message.level], "Editor"))
			add_text(message.level.capitalize() + ": ")
			pop()
		_write_with_links(message.text, message.get("locations", []))


func _write_with_links(rest: String, locations: Array) -> void:
	for location: Dictionary in locations:
		var label := "%s:%d" % [location.file, location.line]
		var at := rest.find(label)
		if at >= 0:
			add_text(rest.left(at))
			push_meta(location)
			add_text(label)
			pop()
			rest = rest.substr(at + label.length())
	add_text(rest)
