@tool
extends EditorPlugin
## Adds the gdrl panel, imports policies, and lets Play train at full speed, in the trainer's scene.

const _OnnxImporter := preload("editor/onnx_importer.gd")
const _Panel := preload("editor/panel/panel.gd")
const _TickPacer := preload("core/tick_pacer.gd")
const _SceneChecks := preload("editor/scene_checks.gd")
const _TrainerConnector := preload("link/trainer_connector.gd")

const TRAINING := 1
const ASK_MSEC := 200
const MENU_ITEM := "Show gdrl Panel"

var _importer := _OnnxImporter.new()
var _panel: _Panel


func _enter_tree() -> void:
	add_import_plugin(_importer)
	# An editor with no display only imports or exports.
	if DisplayServer.get_name() != "headless":
		_panel = _Panel.new(get_undo_redo())
		add_control_to_dock(DOCK_SLOT_RIGHT_UL, _panel)
		add_tool_menu_item(MENU_ITEM, _panel.reveal)


func _exit_tree() -> void:
	remove_import_plugin(_importer)
	if _panel != null:
		_panel.stop_all()
		remove_tool_menu_item(MENU_ITEM)
		remove_control_from_docks(_panel)
		_panel.free()


## Starts the game as a waiting trainer wants it. With --fixed-fps each frame is exactly one tick,
## and Sync sets the pace.
func _run_scene(scene: String, args: PackedStringArray) -> PackedStringArray:
	var path: String = scene if scene else ProjectSettings.get_setting("application/run/main_scene")
	var sync: Variant = _sync_in(path)
	if sync != null and sync.get("control_mode", TRAINING) != TRAINING:
		return args
	var wishes := _ask_trainer(sync if sync != null else {})
	if wishes.get("scene") and ResourceLoader.exists(wishes.scene):
		args.append_array(["--scene", wishes.scene])
		sync = _sync_in(wishes.scene)
	if sync != null and sync.get("control_mode", TRAINING) == TRAINING:
		var rate: int = ProjectSettings.get_setting("physics/common/physics_ticks_per_second")
		args.append_array(["--fixed-fps", str(rate), _TickPacer.FIXED_FPS_ARGUMENT])
	if wishes.get("args"):
		args.append_array(["--"] + wishes.args)
	return args


## Returns the welcome of a trainer that is waiting for Play. It goes on waiting afterwards.
func _ask_trainer(sync: Dictionary) -> Dictionary:
	var connector := _TrainerConnector.new(sync)
	connector.try_connect(ASK_MSEC)
	if connector.connection != null:
		connector.connection.close("the editor only asked")
	return connector.welcome


## Returns the stored properties of the scene's Sync node, or null if it has none.
func _sync_in(path: String) -> Variant:
	var packed := load(path) as PackedScene if ResourceLoader.exists(path) else null
	return _sync_among(packed.get_state()) if packed != null else null


func _sync_among(state: SceneState) -> Variant:
	for node in state.get_node_count():
		var properties := {}
		for index in state.get_node_property_count(node):
			var property := state.get_node_property_name(node, index)
			properties[property] = state.get_node_property_value(node, index)
		if _SceneChecks.derives(properties.get("script"), "Sync"):
			return properties
		var inner := state.get_node_instance(node)
		var found: Variant = _sync_among(inner.get_state()) if inner != null else null
		if found != null:
			return found
	return null
