extends RefCounted
## Gives the game a user:// of its own, and puts the same files back into it for each episode.

## Names the folder that gdrl has made for the data of a game that it launches.
const HOME_VARIABLE := "GDRL_DATA_HOME"
## Godot's own caches, which are no part of a game's state.
const CACHES: Array[String] = ["shader_cache", "vulkan", "logs", "objectdb_snapshots"]

## A folder for this process alone, outside of user://.
var scratch: String

var _folder: String
## By each path in the folder: the file's bytes, or null for a folder.
var _contents := {}


func _init() -> void:
	var home := OS.get_environment(HOME_VARIABLE).simplify_path()
	var real := OS.get_user_data_dir().simplify_path()
	var own := "gdrl/games/%d" % OS.get_process_id()
	scratch = OS.get_data_dir().path_join(own)
	_remove_abandoned(scratch.get_base_dir())
	DirAccess.make_dir_recursive_absolute(scratch)
	_folder = real
	if home.is_empty() or not real.begins_with(home + "/"):
		_move_to(own + "/user")
		_folder = scratch.path_join("user")
		for cache in CACHES:
			_copy_folders(real.path_join(cache), _folder.path_join(cache))
	restore()


## Takes the files of [param folder] as those that episodes begin with. False if there is none.
func start_from(folder: String) -> bool:
	if not DirAccess.dir_exists_absolute(folder):
		return false
	_contents = _read(folder)
	restore()
	return true


## Returns what user:// holds now, for [method restore].
func contents() -> Dictionary:
	return _read(_folder)


func restore(wanted: Dictionary = _contents) -> void:
	var now := contents()
	var paths := now.keys()
	paths.reverse()
	for path: String in paths:
		if not wanted.has(path) or typeof(wanted[path]) != typeof(now[path]):
			DirAccess.remove_absolute(_folder.path_join(path))
			now.erase(path)
	for path: String in wanted:
		if wanted[path] == null:
			DirAccess.make_dir_absolute(_folder.path_join(path))
		elif not now.has(path) or now[path] != wanted[path]:
			FileAccess.open(_folder.path_join(path), FileAccess.WRITE).store_buffer(wanted[path])


func _move_to(folder: String) -> void:
	var settings := {"use_custom_user_dir": true, "custom_user_dir_name": folder}
	if not ProjectSettings.get_setting("application/config/name"):
		settings["name"] = "game"  # Godot gives no folder of its own to a game with no name.
	for property in ProjectSettings.get_property_list():
		# A setting may have overrides, such as custom_user_dir_name.windows.
		var key: String = property.name.trim_prefix("application/config/").get_slice(".", 0)
		if settings.has(key):
			ProjectSettings.set_setting(property.name, settings[key])
	DirAccess.make_dir_recursive_absolute(OS.get_user_data_dir())


## The editor's Stop button kills a game, so each one clears up after those of earlier weeks.
func _remove_abandoned(games: String) -> void:
	var long_ago := Time.get_unix_time_from_system() - 30 * 24 * 3600
	for game in DirAccess.get_directories_at(games) if DirAccess.dir_exists_absolute(games) else []:
		if FileAccess.get_modified_time(games.path_join(game)) < long_ago:
			remove(games.path_join(game))


static func remove(folder: String) -> void:
	var access := _open(folder)
	for file in access.get_files():
		access.remove(file)
	for inner in access.get_directories():
		if access.is_link(inner):
			access.remove(inner)
		else:
			remove(folder.path_join(inner))
	DirAccess.remove_absolute(folder)


## Godot has made the folders of its caches already, and expects them to be there.
static func _copy_folders(from: String, to: String) -> void:
	if DirAccess.dir_exists_absolute(from):
		DirAccess.make_dir_recursive_absolute(to)
		for inner in DirAccess.get_directories_at(from):
			_copy_folders(from.path_join(inner), to.path_join(inner))


static func _read(folder: String, under: String = "", found: Dictionary = {}) -> Dictionary:
	var access := _open(folder.path_join(under))
	access.list_dir_begin()
	var entry := access.get_next()
	while entry:
		var path := under + entry
		if not access.current_is_dir():
			found[path] = FileAccess.get_file_as_bytes(folder.path_join(path))
		elif path not in CACHES:
			found[path] = null
			if not access.is_link(entry):
				_read(folder, path + "/", found)
		entry = access.get_next()
	return found


static func _open(folder: String) -> DirAccess:
	var access := DirAccess.open(folder)
	access.include_hidden = true
	return access
