extends RefCounted
## Makes a game that is not drawn, or that runs faster than real time, behave as it does on screen.

## Only real drawing, or a real display, gives this game the right answers.
signal needs(what: String, problem: String)
## The game does something that cannot be made right.
signal warning(message: String)

const _AudioClock := preload("audio_clock.gd")
const _OnScreen := preload("on_screen.gd")
const _ScriptScan := preload("script_scan.gd")
const _TickPacer := preload("../core/tick_pacer.gd")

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

## Whether [method on_tick] has any work.
var is_active := false

var _tree: SceneTree
var _pacer: _TickPacer
var _is_headless := DisplayServer.get_name() == "headless"
var _is_training := false
var _scan: _ScriptScan
var _has_read_scripts := false
## Null while the engine draws every tick, and so notifies by itself.
var _on_screen: _OnScreen
## Null while sounds play for someone to hear.
var _audio: _AudioClock
var _has_mouse_look := false
var _mouse_mode_user := ""


func _init(tree: SceneTree, pacer: _TickPacer) -> void:
	_tree = tree
	_pacer = pacer
	if _is_headless:
		_stand_in(true)


func begin_training(is_watched: bool) -> void:
	_is_training = true
	_scan = _ScriptScan.new(WINDOW_NAMES + READ_BACK_NAMES + OTHER_NAMES)
	_scan.found.connect(_on_found)
	keep_navigation_in_step()
	_pacer.draws_every_tick = DRAWN_ARGUMENT in OS.get_cmdline_args()
	if _is_headless or not is_watched:
		_stand_in(not _pacer.draws_every_tick)
	else:
		_track_all()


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
	if _scan != null and not _has_read_scripts:
		_has_read_scripts = true
		_scan.read_loaded()


func note_mouse_look() -> void:
	_has_mouse_look = true
	_check_mouse_mode()


func on_tick() -> void:
	if _audio.has_players:
		_audio.advance(_tree.root.get_physics_process_delta_time())
	if _on_screen != null and _on_screen.has_work():
		# A deferred call from a timer is the last thing that runs before a frame would be drawn.
		_tree.create_timer(0.0).timeout.connect(_on_screen.update, CONNECT_DEFERRED)


func _stand_in(for_drawing: bool) -> void:
	is_active = true
	if _audio == null:
		_audio = _AudioClock.new()
		_audio.warning.connect(warning.emit)
	if for_drawing and _on_screen == null:
		_on_screen = _OnScreen.new(_tree.root)
	_track_all()


func _track_all() -> void:
	for node in _tree.root.find_children("*", "", true, false):
		if node.is_inside_tree():
			_track(node)
	if not _tree.node_added.is_connected(_track):
		_tree.node_added.connect(_track)


func _track(node: Node) -> void:
	if _scan != null and node.get_script() != null:
		_scan.read(node.get_script())
	if node is VisibleOnScreenNotifier2D or node is VisibleOnScreenNotifier3D:
		if _on_screen != null:
			_on_screen.add(node)
		else:
			_pacer.draws_every_tick = true
	elif node is AudioStreamPlayer or node is AudioStreamPlayer2D or node is AudioStreamPlayer3D:
		if _audio != null:
			_audio.add(node)
	elif node is SubViewport and _on_screen != null:
		_on_screen.add_viewport(node)
	elif node is NavigationRegion2D and _is_training:
		NavigationServer2D.region_set_use_async_iterations(node.get_rid(), false)
	elif node is NavigationRegion3D and _is_training:
		NavigationServer3D.region_set_use_async_iterations(node.get_rid(), false)


func _on_found(used: String, path: String) -> void:
	if used == "is_on_screen":
		_draw_for(path)
	elif used == "get_playback_position" and _audio != null:
		_audio.moves_position = true
	elif used.ends_with("mouse_mode"):
		_mouse_mode_user = path
		_check_mouse_mode()
	elif used in READ_BACK_NAMES and _is_headless:
		needs.emit("display", READ_BACK % [path, used])
	elif used in WINDOW_NAMES and _is_headless and not path.begins_with("res://addons/"):
		warning.emit(NO_WINDOW % [path, used])


func _draw_for(path: String) -> void:
	if _is_headless or _TickPacer.UNSEEN_ARGUMENT in OS.get_cmdline_args():
		var problem := "%s calls is_on_screen(), which only real drawing can answer. " % path
		needs.emit("drawing", problem + "The signals screen_entered and screen_exited need none.")
		return
	_pacer.draws_every_tick = true
	if _on_screen != null:
		_on_screen.hand_back()
		_on_screen = null


func _check_mouse_mode() -> void:
	if _is_headless and _has_mouse_look and _mouse_mode_user:
		var problem := "%s uses Input.mouse_mode, which is never captured without a display."
		needs.emit("display", problem % _mouse_mode_user)
