extends RefCounted
## Reads the game's scripts, and has Godot compile rewritten ones in their place.
##
## Those go into a resource pack, which is laid over the project or the build. No file changes.

const _BinaryTokens := preload("binary_tokens.gd")
const _Rewriter := preload("rewriter.gd")

const IS_REWRITTEN := &"_gdrl_is_rewritten"
const UNREADABLE := (
	"gdrl cannot read the scripts of this build, so its clocks, timers and static variables are "
	+ "not under control.\nExport it with the GDScript Export Mode set to Text."
)

## Why some scripts are left as they are, if any are.
var problem := ""
## The path of each file that Godot can load, outside of this addon.
var files := PackedStringArray()

var _own_folder: String = (
	get_script().resource_path.get_base_dir().path_join("../..").simplify_path()
)
var _sources := {}
var _all_sources := ""
var _mentions := {}
var _rewriter: _Rewriter


func _init() -> void:
	_list("res://")
	for path in files:
		if path.ends_with(".gd"):
			_sources[path] = _read(path)
	_all_sources = "\n".join(_sources.values())
	_rewriter = _Rewriter.new(_all_sources)


func all_sources() -> String:
	return _all_sources


## Whether any script has this in its source, perhaps as part of a longer name.
func mentions(word: String) -> bool:
	if not _mentions.has(word):
		_mentions[word] = _all_sources.contains(word)
	return _mentions[word]


## Counts more text for [method mentions], such as the names that an animation sets.
func add_mention(text: String) -> void:
	if not mentions(text):
		_all_sources += "\n" + text
		_mentions = {}


func is_the_games(script: Script) -> bool:
	return script != null and not script.resource_path.begins_with(_own_folder + "/")


## Writes the pack into [param folder], and loads it. Scripts that are loaded already follow it.
func rewrite(folder: String) -> void:
	var changed := {}
	for path: String in _sources:
		var text := _rewriter.rewritten(_sources[path])
		if text != _sources[path].replace("\r\n", "\n") and text != _sources[path]:
			changed[path] = text
	if changed.is_empty():
		return
	# A project may treat warnings as errors, and what is put in has no types.
	ProjectSettings.set_setting("debug/gdscript/warnings/enable", false)
	ProjectSettings.settings_changed.emit()
	var loaded := changed.keys().filter(ResourceLoader.has_cached)
	ProjectSettings.load_resource_pack(_pack(changed, folder))
	for path: String in loaded:
		ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE)


## For a script that is saved inside a scene, and so is no file for the pack to replace.
func rewrite_built_in(script: GDScript) -> void:
	if script.has_meta(IS_REWRITTEN):
		return
	script.set_meta(IS_REWRITTEN, true)
	add_mention(script.source_code)
	var text := _rewriter.rewritten(script.source_code)
	if text != script.source_code:
		script.source_code = text
		script.reload(true)


func _pack(sources: Dictionary, folder: String) -> String:
	var packer := PCKPacker.new()
	var file := folder.path_join("scripts.pck")
	packer.pck_start(file)
	for path: String in sources:
		var scratch := folder.path_join(path.md5_text())
		FileAccess.open(scratch, FileAccess.WRITE).store_string(sources[path])
		packer.add_file(path, scratch)
		if FileAccess.file_exists(path + ".remap"):
			packer.add_file_removal(path + ".remap")
	packer.flush()
	return file


func _list(folder: String) -> void:
	if folder == _own_folder + "/" or FileAccess.file_exists(folder + ".gdignore"):
		return
	for entry in ResourceLoader.list_directory(folder):
		if not entry.ends_with("/"):
			files.append(folder + entry)
		elif not entry.begins_with("."):
			_list(folder + entry)


func _read(path: String) -> String:
	var exported := path + "c"
	if not FileAccess.file_exists(exported):
		return FileAccess.get_file_as_string(path)
	var source := _BinaryTokens.source_of(FileAccess.get_file_as_bytes(exported))
	problem = problem if source else UNREADABLE
	return source
