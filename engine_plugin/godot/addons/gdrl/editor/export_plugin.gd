@tool
extends EditorExportPlugin
## Leaves out of an export the parts of the addon that it has no use for, and completes an export of
## selected scenes or resources with the rest, and with its bots' policies.
##
## Godot follows neither the classes and files that a script names, nor a path in a property.

const _PolicyCache := preload("../inference/policy_cache.gd")
const _Startup := preload("../startup.gd")

const SELECTIONS := [
	EditorExportPreset.EXPORT_SELECTED_SCENES, EditorExportPreset.EXPORT_SELECTED_RESOURCES
]
const FOR_EDITOR: Array[String] = ["editor/", "icons/", "plugin.gd"]
const FOR_TRAINING: Array[String] = ["inspector/", "link/", "sandbox/"]

var _addon: String = get_script().resource_path.get_base_dir().get_base_dir() + "/"
var _quoted_policy := RegEx.create_from_string("[\"'](uid://\\w+|[^\"'\\n]+\\.onnx)[\"']")
var _use_of_addon: RegEx
var _added := {}
var _left_out := FOR_EDITOR


## Plugins run in the order of their names, and none after "GDScript" is shown a script.
func _get_name() -> String:
	return "GDRL"


func _export_begin(features: PackedStringArray, debug: bool, _path: String, _flags: int) -> void:
	var takes_trainer := debug or _Startup.FEATURE in features
	_left_out = FOR_EDITOR if takes_trainer else FOR_EDITOR + FOR_TRAINING
	_added = {}
	var names := PackedStringArray([_addon.trim_prefix("res://")])
	for entry in ProjectSettings.get_global_class_list():
		if entry.path.begins_with(_addon):
			names.append(entry["class"])
	_use_of_addon = RegEx.create_from_string("\\b(%s)\\b" % "|".join(names))


func _export_file(path: String, type: String, _features: PackedStringArray) -> void:
	if _is_left_out(path):
		skip()
		return
	if get_export_preset().get_export_filter() not in SELECTIONS:
		return
	if path.begins_with(_addon):
		_add_folder(_addon)
	elif type == "GDScript":
		var source := FileAccess.get_file_as_string(path)
		if _use_of_addon.search(source) != null:
			_add_folder(_addon)
		_add_policies_in(source)
	elif type == "PackedScene":
		var packed := load(path) as PackedScene
		_add_policies_of(packed.get_state() if packed != null else null)
	if _added.has(path):
		skip()


func _is_left_out(path: String) -> bool:
	return _left_out.any(func(part: String) -> bool: return path.begins_with(_addon + part))


func _add_folder(folder: String) -> void:
	if _added.has(folder) or FileAccess.file_exists(folder + ".gdignore"):
		return
	_added[folder] = true
	for file in DirAccess.get_files_at(folder):
		if file.get_extension() == "gd" and not _is_left_out(folder + file):
			_add(folder + file)
	for inner in DirAccess.get_directories_at(folder):
		_add_folder(folder + inner + "/")


func _add_policies_of(state: SceneState) -> void:
	for node in state.get_node_count() if state != null else 0:
		for index in state.get_node_property_count(node):
			var value: Variant = state.get_node_property_value(node, index)
			if (
				typeof(value)
				in [TYPE_STRING, TYPE_ARRAY, TYPE_DICTIONARY, TYPE_PACKED_STRING_ARRAY]
			):
				_add_policies_in(JSON.stringify(value))


func _add_policies_in(text: String) -> void:
	for found in _quoted_policy.search_all(text):
		var named := found.get_string(1)
		if named.begins_with("uid://") and not ResourceUID.has_id(ResourceUID.text_to_id(named)):
			continue
		var path := _PolicyCache.resolve(named)
		if path.begins_with("res://") and path.ends_with(".onnx") and FileAccess.file_exists(path):
			_add(path)


func _add(path: String) -> void:
	if not _added.has(path):
		_added[path] = true
		add_file(path, FileAccess.get_file_as_bytes(path), false)
