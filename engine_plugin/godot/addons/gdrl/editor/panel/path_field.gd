@tool
extends HBoxContainer
## A path that can be typed, or chosen in a dialog.

## The person has pressed Enter, or has chosen a file.
signal chosen(path: String)

const _Widgets := preload("widgets.gd")

var path: String:
	get:
		return _edit.text.strip_edges()
	set(value):
		_edit.text = value
		_edit.caret_column = value.length()

var _edit := LineEdit.new()
var _dialog := EditorFileDialog.new()


## With no [param filters], it takes any file on this machine.
func _init(placeholder: String = "", filters: PackedStringArray = []) -> void:
	size_flags_horizontal = SIZE_EXPAND_FILL
	_edit.size_flags_horizontal = SIZE_EXPAND_FILL
	_edit.placeholder_text = placeholder
	_edit.text_submitted.connect(_choose)
	_dialog.file_mode = EditorFileDialog.FILE_MODE_OPEN_FILE
	_dialog.access = (
		EditorFileDialog.ACCESS_RESOURCES if filters else EditorFileDialog.ACCESS_FILESYSTEM
	)
	_dialog.filters = filters
	_dialog.file_selected.connect(_choose)
	add_child(_edit)
	add_child(_Widgets.button("", "Folder", "Browse", _dialog.popup_file_dialog))
	add_child(_dialog)


func _choose(file: String) -> void:
	path = file
	chosen.emit(path)
