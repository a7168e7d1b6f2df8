@tool
extends EditorImportPlugin
## Imports .onnx files as resources, so that exported games include them.

const _OnnxResource := preload("../inference/onnx_resource.gd")


func _get_importer_name() -> String:
	return "gdrl.onnx"


func _get_visible_name() -> String:
	return "gdrl policy"


func _get_recognized_extensions() -> PackedStringArray:
	return ["onnx"]


func _get_save_extension() -> String:
	return "res"


func _get_resource_type() -> String:
	return "Resource"


func _get_preset_name(_preset_index: int) -> String:
	return "Default"


func _get_import_options(_path: String, _preset_index: int) -> Array[Dictionary]:
	return []


func _import(
	source_file: String,
	save_path: String,
	_options: Dictionary,
	_platform_variants: Array[String],
	_gen_files: Array[String]
) -> Error:
	var resource := _OnnxResource.new()
	resource.bytes = FileAccess.get_file_as_bytes(source_file)
	return ResourceSaver.save(resource, "%s.%s" % [save_path, _get_save_extension()])
