extends RefCounted
## Makes a game that is not drawn, or that runs faster than real time, behave as it does on screen.

const _Report := preload("../common/report.gd")
const _ScriptScan := preload("scripts/script_scan.gd")
const _StandIns := preload("../headless/stand_ins.gd")
const _TickPacer := preload("tick_pacer.gd")

## Says that the game was started with a window in which every tick is drawn.
const DRAWN_ARGUMENT := "--gdrl-drawn"
const NO_WINDOW := "%s uses %s(), which gives 0 without a display.\nUse get_viewport_rect()."
const READ_BACK := "%s uses %s(), and only a renderer keeps what a MultiMesh is given."
const WINDOW_NAMES: Array[String] = ["window_get_size", "screen_get_size"]
const READ_BACK_NAMES: Array[String] = [
	"get_instance_transform",
	"get_instance_transform_2d",
	"get_instance_color",
	"get_instance_custom_data",
	"multimesh_instance_get_transform",
	"multimesh_instance_get_transform_2d",
	"multimesh_instance_get_color",
	"multimesh_instance_get_custom_data",
]
const OTHER_NAMES: Array[String] = [
	"is_on_screen", "get_playback_position", "mouse_mode", "get_mouse_mode"
]

var _pacer: _TickPacer
var _stand_ins: _StandIns
var _is_headless := DisplayServer.get_name() == "headless"
var _scan := _ScriptScan.new(WINDOW_NAMES + READ_BACK_NAMES + OTHER_NAMES)
var _has_read_scripts := false
var _has_mouse_look := false
var _mouse_mode_user := ""


func _init(tree: SceneTree, pacer: _TickPacer, stand_ins: _StandIns, is_watched: bool) -> void:
	_pacer = pacer
	_stand_ins = stand_ins
	_scan.found.connect(_on_found)
	keep_navigation_in_step()
	if DRAWN_ARGUMENT in OS.get_cmdline_args():
		pacer.draw_every_tick()
	if not _is_headless and not is_watched:
		stand_ins.start(not pacer.draws_every_tick)
	for node in tree.root.find_children("*", "", true, false):
		if node.is_inside_tree():
			_track(node)
	tree.node_added.connect(_track)


## Otherwise another thread applies changes to navigation, a varying number of ticks later.
func keep_navigation_in_step() -> void:
	ProjectSettings.set_setting("navigation/world/map_use_async_iterations", false)
	ProjectSettings.set_setting("navigation/world/region_use_async_iterations", false)
	for server: Object in [NavigationServer2D, NavigationServer3D]:
		for map: RID in server.get_maps():
			server.map_set_use_async_iterations(map, false)


## Call this once a scene has loaded. Only the first call has work, since later scripts are
## read as their nodes arrive.
func read_loaded_scripts() -> void:
	if not _has_read_scripts:
		_has_read_scripts = true
		_scan.read_loaded()


func note_mouse_look() -> void:
	_has_mouse_look = true
	_check_mouse_mode()


func _track(node: Node) -> void:
	if node.get_script() != null:
		_scan.read(node.get_script())
	if node is VisibleOnScreenNotifier2D or node is VisibleOnScreenNotifier3D:
		if _stand_ins.on_screen == null:
			_pacer.draw_every_tick()
	elif node is NavigationRegion2D:
		NavigationServer2D.region_set_use_async_iterations(node.get_rid(), false)
	elif node is NavigationRegion3D:
		NavigationServer3D.region_set_use_async_iterations(node.get_rid(), false)


func _on_found(used: String, path: String) -> void:
	if used == "is_on_screen":
		_draw_for(path)
	elif used == "get_playback_position" and _stand_ins.audio != null:
		_stand_ins.audio.move_positions()
	elif used.ends_with("mouse_mode"):
		_mouse_mode_user = path
		_check_mouse_mode()
	elif used in READ_BACK_NAMES and _is_headless:
		_Report.fail(READ_BACK % [path, used], "display")
	elif used in WINDOW_NAMES and _is_headless and not path.begins_with("res://addons/"):
		_Report.warn_trainer(NO_WINDOW % [path, used])


func _draw_for(path: String) -> void:
	if _is_headless or _TickPacer.UNSEEN_ARGUMENT in OS.get_cmdline_args():
		var problem := "%s calls is_on_screen(), which only real drawing can answer. " % path
		_Report.fail(problem + "The signals screen_entered and screen_exited need none.", "drawing")
		return
	_pacer.draw_every_tick()
	_stand_ins.hand_back_drawing()


func _check_mouse_mode() -> void:
	if _is_headless and _has_mouse_look and _mouse_mode_user:
		var problem := "%s uses Input.mouse_mode, which is never captured without a display."
		_Report.fail(problem % _mouse_mode_user, "display")
