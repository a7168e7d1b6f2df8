extends RefCounted
## Finds which of the game's scripts use certain names. Godot has no way to notice such a call.

signal found(used: String, path: String)

const _BinaryTokens := preload("binary_tokens.gd")

var _names: Array
var _own_folder: String = get_script().resource_path.trim_suffix("sandbox/scripts/script_scan.gd")
var _pattern := RegEx.new()
var _comments := RegEx.create_from_string(r"(?m)#[^\"'\n]*$|^\s*#.*$")
var _read := {}


func _init(names: Array) -> void:
	_names = names
	_pattern.compile(r"\b(%s)\b" % "|".join(names))


## Reads every script that is loaded, which includes those of scenes that wait to be spawned.
func read_loaded(folder: String = "res://") -> void:
	for entry in ResourceLoader.list_directory(folder):
		var path := folder.path_join(entry)
		if entry.ends_with("/") and path != _own_folder:
			read_loaded(path)
		elif entry.ends_with(".gd") and ResourceLoader.has_cached(path):
			read(load(path))


func read(script: Script) -> void:
	while script != null and not _read.has(script.resource_path):
		var path := script.resource_path
		_read[path] = true
		if not path.begins_with(_own_folder):
			for used: String in _in_source(_source_of(script)):
				found.emit(used, path if path else "A script")
		script = script.get_base_script()


func _in_source(source: String) -> Array:
	var matches := _pattern.search_all(_comments.sub(source, "", true))
	var used := matches.map(func(one: RegExMatch) -> String: return one.get_string())
	return _names.filter(used.has)


func _source_of(script: Script) -> String:
	var exported := script.resource_path + "c"
	if script.has_source_code() or not FileAccess.file_exists(exported):
		return script.source_code
	return _BinaryTokens.source_of(FileAccess.get_file_as_bytes(exported))
