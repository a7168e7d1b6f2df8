@tool
extends EditorPlugin
## Adds the gdrl panel, imports and exports policies, and lets Play train at full speed.

const _ExportPlugin := preload("editor/export_plugin.gd")
const _OnnxImporter := preload("editor/onnx_importer.gd")
const _Panel := preload("editor/panel/panel.gd")
const _PlayArguments := preload("editor/play_arguments.gd")

const MENU_ITEM := "Show gdrl Panel"

var _importer := _OnnxImporter.new()
var _exporter := _ExportPlugin.new()
var _panel: _Panel


func _enter_tree() -> void:
	add_import_plugin(_importer)
	add_export_plugin(_exporter)
	# An editor with no display only imports or exports.
	if DisplayServer.get_name() != "headless":
		_panel = _Panel.new(get_undo_redo())
		add_control_to_dock(DOCK_SLOT_RIGHT_UL, _panel)
		add_tool_menu_item(MENU_ITEM, _panel.reveal)


func _exit_tree() -> void:
	remove_import_plugin(_importer)
	remove_export_plugin(_exporter)
	if _panel != null:
		_panel.stop_all()
		remove_tool_menu_item(MENU_ITEM)
		remove_control_from_docks(_panel)
		_panel.free()


func _run_scene(scene: String, args: PackedStringArray) -> PackedStringArray:
	var path: String = scene if scene else ProjectSettings.get_setting("application/run/main_scene")
	return _PlayArguments.for_scene(path, args)
