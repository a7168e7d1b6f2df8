extends RefCounted
## Finds which of the game's scripts use certain names. Godot has no way to notice such a call.

signal found(used: String, path: String)

## In an exported script, each byte of a name is XORed with this.
const NAME_MASK := 0xb6
const HEADER_SIZE := 12

var _names: Array
var _own_folder: String = get_script().resource_path.get_base_dir().get_base_dir() + "/"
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
			var is_source := script.has_source_code()
			for used: String in _in_source(script.source_code) if is_source else _in_tokens(path):
				found.emit(used, path if path else "A script")
		script = script.get_base_script()


func _in_source(source: String) -> Array:
	var matches := _pattern.search_all(_comments.sub(source, "", true))
	var used := matches.map(func(one: RegExMatch) -> String: return one.get_string())
	return _names.filter(used.has)


## An exported script is a header and a table of names, perhaps compressed, and then its tokens.
func _in_tokens(path: String) -> Array:
	var file := path.get_basename() + ".gdc"
	if not FileAccess.file_exists(file):
		return []
	var bytes := FileAccess.get_file_as_bytes(file)
	var contents := bytes.slice(HEADER_SIZE)
	if bytes.decode_u32(8) > 0:
		contents = contents.decompress(bytes.decode_u32(8), FileAccess.COMPRESSION_ZSTD)
	var text := contents.hex_encode()
	return _names.filter(func(used: String) -> bool: return text.contains(_as_stored(used)))


func _as_stored(used: String) -> String:
	var letters := used.to_utf32_buffer()
	for index in letters.size():
		letters[index] ^= NAME_MASK
	return (PackedInt32Array([used.length()]).to_byte_array() + letters).hex_encode()
