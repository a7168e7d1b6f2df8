extends RefCounted
## Sends what a game writes to res:// into its own user://, where it also reads it back.
##
## Saving there works in the editor, so games do. The project's files must stay as they are.

const COPIES := "user://.res/"


static func for_reading(path: Variant) -> Variant:
	return _copy_of(path) if _is_in_project(path) and _is_written(path) else path


static func for_writing(path: Variant) -> Variant:
	if not _is_in_project(path):
		return path
	DirAccess.make_dir_recursive_absolute(_copy_of(path).get_base_dir())
	DirAccess.remove_absolute(_copy_of(path) + ".removed")
	return _copy_of(path)


static func open(path: String, mode: FileAccess.ModeFlags) -> FileAccess:
	return FileAccess.open(_for_mode(path, mode), mode)


static func open_compressed(
	path: String,
	mode: FileAccess.ModeFlags,
	compression: FileAccess.CompressionMode = FileAccess.COMPRESSION_FASTLZ
) -> FileAccess:
	return FileAccess.open_compressed(_for_mode(path, mode), mode, compression)


static func open_encrypted(
	path: String, mode: FileAccess.ModeFlags, key: PackedByteArray, iv: PackedByteArray = []
) -> FileAccess:
	return FileAccess.open_encrypted(_for_mode(path, mode), mode, key, iv)


static func open_encrypted_with_pass(
	path: String, mode: FileAccess.ModeFlags, password: String
) -> FileAccess:
	return FileAccess.open_encrypted_with_pass(_for_mode(path, mode), mode, password)


static func file_exists(path: String) -> bool:
	return FileAccess.file_exists(for_reading(path))


static func get_file_as_string(path: String) -> String:
	return FileAccess.get_file_as_string(for_reading(path))


static func get_file_as_bytes(path: String) -> PackedByteArray:
	return FileAccess.get_file_as_bytes(for_reading(path))


static func save(resource: Resource, path: String = "", flags: int = 0) -> Error:
	return ResourceSaver.save(
		resource, for_writing(path if path else resource.resource_path), flags
	)


static func remove_absolute(path: String) -> Error:
	if not _is_in_project(path):
		return DirAccess.remove_absolute(path)
	var existed := file_exists(path)
	DirAccess.remove_absolute(for_writing(path))
	FileAccess.open(_copy_of(path) + ".removed", FileAccess.WRITE)
	return OK if existed else FAILED


static func _for_mode(path: String, mode: FileAccess.ModeFlags) -> String:
	if mode == FileAccess.READ:
		return for_reading(path)
	if mode == FileAccess.READ_WRITE and _is_in_project(path) and not _is_written(path):
		DirAccess.copy_absolute(path, for_writing(path))
	return for_writing(path)


## A project runs in its own folder, so that is where a relative name with an extension leads.
static func _is_in_project(path: Variant) -> bool:
	if path is not String:
		return false
	return path.begins_with("res://") or (path.is_relative_path() and path.get_extension() != "")


static func _is_written(path: String) -> bool:
	var copy := _copy_of(path)
	return FileAccess.file_exists(copy) or FileAccess.file_exists(copy + ".removed")


static func _copy_of(path: String) -> String:
	return COPIES + path.trim_prefix("res://").simplify_path().replace("..", "__")
