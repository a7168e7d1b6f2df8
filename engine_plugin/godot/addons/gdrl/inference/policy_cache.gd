extends RefCounted
## Loads each policy's file once, for all who play it.

const _OnnxFile := preload("onnx_file.gd")
const _PolicyFile := preload("policy_file.gd")
const _RendererFallback := preload("../sensors/shared/renderer_fallback.gd")
const _Spaces := preload("../spaces/spaces.gd")

const MISSING := (
	"The policy %s is missing or empty.\n"
	+ "Put it in the project, with the gdrl plugin enabled so that exports include it."
)

## By path: when the file was last changed, and what was loaded from it.
static var _files := {}


## Returns null if the file is missing. One of Godot RL Agents is read anew for [param spaces].
static func load_file(path: String, spaces: _Spaces = null) -> _PolicyFile:
	path = resolve(path)
	var changed_at := FileAccess.get_modified_time(path) if FileAccess.file_exists(path) else 0
	if not _files.has(path) or _files[path][0] != changed_at:
		var bytes := read(path)
		if bytes.is_empty():
			return null
		_files[path] = [changed_at, _PolicyFile.new(bytes)]
		_RendererFallback.check_policy(path, _files[path][1].observations)
	var file: _PolicyFile = _files[path][1]
	return _PolicyFile.new(read(path), spaces) if file.is_old and spaces != null else file


static func resolve(path: String) -> String:
	path = ResourceUID.ensure_path(path).replace("\\", "/")
	return "res://".path_join(path).simplify_path() if path and path.is_relative_path() else path


## Returns the bytes of a policy's file, or none if it is missing. It reads no more than it takes to
## tell that a file is too large.
static func read(path: String) -> PackedByteArray:
	var file := FileAccess.open(path, FileAccess.READ)
	if file != null:
		return file.get_buffer(mini(file.get_length(), _OnnxFile.MAX_BYTES + 1))
	# An exported game has only the imported resource.
	var bytes: Variant = load(path).get("bytes") if ResourceLoader.exists(path) else null
	return bytes if bytes is PackedByteArray else PackedByteArray()
