@tool
extends Node
## Finds an installed gdrl whose version matches the addon's. It downloads nothing.

## A search has begun or ended.
signal changed

const _Command := preload("command.gd")
const _InstallCommand := preload("install_command.gd")
const _Version := preload("../../link/version.gd")

## The editor setting that holds the path of gdrl, or of a Python that has it.
const SETTING := "gdrl/program"
## Where gdrl's own commands say which Python they ran under.
const HINT := "res://.godot/gdrl_python"
const ANSWER_SECONDS := 30.0
const OTHER_VERSION := "%s is gdrl %s, and this addon is version %s."
const NO_GDRL := "%s does not answer as gdrl does. It may be the command of Godot RL Agents."

## The words that start gdrl. Empty unless one was found.
var program := PackedStringArray()
var is_searching := false
## Why none was found.
var problem := ""
## What to type in a terminal about it.
var remedy := ""

var _is_windows := OS.get_name() == "Windows"
var _home := OS.get_environment("USERPROFILE" if _is_windows else "HOME").simplify_path()


func chosen_path() -> String:
	var settings := EditorInterface.get_editor_settings()
	return settings.get_setting(SETTING) if settings.has_setting(SETTING) else ""


## An empty [param path] lets it search by itself again.
func choose(path: String) -> void:
	# Explorer's "Copy as path" adds quotes.
	path = path.strip_edges().trim_prefix('"').trim_suffix('"')
	path = _home + path.substr(1) if path.begins_with("~") else path
	EditorInterface.get_editor_settings().set_setting(SETTING, path)
	search()


func search() -> void:
	if is_searching:
		return
	is_searching = true
	program = []
	changed.emit()
	problem = "Training needs gdrl, a Python program, and none was found."
	remedy = _install_command()
	if chosen_path() and not FileAccess.file_exists(chosen_path()):
		problem = "%s is not a file." % chosen_path()
	var has_seen_version := false
	for path in _candidates():
		var is_python := path.get_file().to_lower().begins_with("python")
		var words := PackedStringArray([path, "-P", "-m", "gdrl.cli"] if is_python else [path])
		var version := await _version_of(words)
		if version and _Version.compare(version) == 0:
			program = words
			break
		if not has_seen_version and (version or not is_python or chosen_path()):
			has_seen_version = not version.is_empty()
			_explain(path, version)
	is_searching = false
	changed.emit()


func _explain(path: String, version: String) -> void:
	problem = OTHER_VERSION % [path, version, _Version.NUMBER] if version else NO_GDRL % path
	if version and _Version.compare(version) > 0:
		problem += " Update the addon."
		remedy = 'gdrl addon install "%s"' % ProjectSettings.globalize_path("res://").rstrip("/")
	elif version:
		problem += " Update gdrl."


## Returns "" if it does not answer as gdrl does.
func _version_of(words: PackedStringArray) -> String:
	var command := _Command.new()
	var answer := {}
	command.received.connect(func(event: Dictionary) -> void: answer.merge(event))
	add_child(command)
	command.start(words, ["--version"])
	get_tree().create_timer(ANSWER_SECONDS).timeout.connect(command.kill)
	await command.ended
	return str(answer.get("gdrl", ""))


func _candidates() -> Array[String]:
	var paths: Array[String] = [chosen_path()]
	if chosen_path().is_empty():
		paths = [FileAccess.get_file_as_string(HINT) if FileAccess.file_exists(HINT) else ""]
		var project := ProjectSettings.globalize_path("res://")
		for environment: String in [project + ".venv", project + "../.venv", _own_environment()]:
			paths.append(_program_in(environment, "gdrl").simplify_path())
		paths.append_array(_on_path("gdrl"))
		paths.append_array(_on_path("py" if _is_windows else "python3"))
	# Windows would hand any other kind of file to a shell.
	var can_run := func(path: String) -> bool:
		return (
			FileAccess.file_exists(path)
			and (not _is_windows or path.get_extension().to_lower() == "exe")
		)
	return paths.filter(can_run)


## An editor that was started from the desktop may lack the folders that a terminal adds to PATH.
func _on_path(command: String) -> Array[String]:
	var folders := OS.get_environment("PATH").split(";" if _is_windows else ":", false)
	folders.append_array([_home + "/.local/bin", "/opt/homebrew/bin", "/usr/local/bin"])
	var found: Array[String] = []
	for folder in folders:
		var path := folder.path_join(command + (".exe" if _is_windows else ""))
		if folder.is_absolute_path() and FileAccess.file_exists(path) and path not in found:
			found.append(path)
	return found


func _install_command() -> String:
	var folder: String = get_script().resource_path.get_base_dir().path_join("../../python")
	var wheel := folder.path_join("gdrl-%s-py3-none-any.whl" % _Version.NUMBER).simplify_path()
	var uv := _on_path("uv")
	return _InstallCommand.text(wheel, uv[0] if uv else "", _own_environment())


func _own_environment() -> String:
	return _home.path_join(".gdrl")


func _program_in(environment: String, command: String) -> String:
	return environment.path_join("Scripts/%s.exe" % command if _is_windows else "bin/" + command)
