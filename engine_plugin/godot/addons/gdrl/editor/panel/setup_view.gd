@tool
extends VBoxContainer
## Says why no gdrl was found and how to install it, and takes the path of one.

const _Installation := preload("installation.gd")
const _PathField := preload("path_field.gd")
const _Widgets := preload("widgets.gd")

var _installation: _Installation
var _problem := _Widgets.paragraph()
var _remedy := TextEdit.new()
var _path := _PathField.new("Path of gdrl or of its Python")
var _help := VBoxContainer.new()


func _init(installation: _Installation = null) -> void:
	_installation = installation
	_remedy.editable = false
	_remedy.wrap_mode = TextEdit.LINE_WRAPPING_BOUNDARY
	_remedy.scroll_fit_content_height = true
	_path.chosen.connect(func(_file: String) -> void: _look_again())
	var parts: Array[Control] = [
		_Widgets.paragraph("Run this in a terminal. It needs Python 3.11 or later."),
		_remedy,
		_Widgets.button("Copy", "ActionCopy", "Copies the command.", _copy),
		_Widgets.paragraph("If you have gdrl elsewhere, say where:"),
		_path,
		_Widgets.button("Look Again", "Reload", "Searches for gdrl.", _look_again),
		_Widgets.paragraph("Trained policies play without it."),
	]
	_Widgets.fill(self, [_problem, _Widgets.fill(_help, parts)])
	if installation != null:
		installation.changed.connect(_refresh)


func _refresh() -> void:
	visible = _installation.program.is_empty()
	_help.visible = not _installation.is_searching
	_problem.text = "Looking for gdrl…" if _installation.is_searching else _installation.problem
	_remedy.text = _installation.remedy
	_path.path = _installation.chosen_path()


func _copy() -> void:
	DisplayServer.clipboard_set(_remedy.text)


func _look_again() -> void:
	_installation.choose(_path.path)
