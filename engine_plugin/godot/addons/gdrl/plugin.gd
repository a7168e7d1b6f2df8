@tool
extends EditorPlugin
## Imports policies, and lets Play train at full speed.

const _OnnxImporter := preload("editor/onnx_importer.gd")
const _TickPacer := preload("core/tick_pacer.gd")
const _SceneChecks := preload("editor/scene_checks.gd")

const TRAINING := 1

var _importer := _OnnxImporter.new()


func _enter_tree() -> void:
	add_import_plugin(_importer)


func _exit_tree() -> void:
	remove_import_plugin(_importer)


## With --fixed-fps each frame is exactly one tick, and Sync sets the pace.
func _run_scene(scene: String, args: PackedStringArray) -> PackedStringArray:
	var path: String = scene if scene else ProjectSettings.get_setting("application/run/main_scene")
	var packed := load(path) as PackedScene if ResourceLoader.exists(path) else null
	if packed != null and _has_training_sync(packed.get_state()):
		var rate: int = ProjectSettings.get_setting("physics/common/physics_ticks_per_second")
		args.append_array(["--fixed-fps", str(rate), _TickPacer.FIXED_FPS_ARGUMENT])
	return args


func _has_training_sync(state: SceneState) -> bool:
	for node in state.get_node_count():
		var properties := {}
		for index in state.get_node_property_count(node):
			var property := state.get_node_property_name(node, index)
			properties[property] = state.get_node_property_value(node, index)
		if _SceneChecks.derives(properties.get("script"), "Sync"):
			return properties.get("control_mode", TRAINING) == TRAINING
		var inner := state.get_node_instance(node)
		if inner != null and _has_training_sync(inner.get_state()):
			return true
	return false
