extends RefCounted
## Keeps a game that trains apart from the developer's files and from its own earlier episodes.
##
## It gives the game its own user://, puts its clocks and chance under control, and starts it afresh
## as a launch would. A game that no trainer plays has none.

const _Autoloads := preload("state/autoloads.gd")
const _Clock := preload("calls/clock.gd")
const _Connections := preload("state/connections.gd")
const _Devices := preload("calls/devices.gd")
const _EngineSettings := preload("state/engine_settings.gd")
const _GameScripts := preload("scripts/game_scripts.gd")
const _Properties := preload("../common/properties.gd")
const _Random := preload("calls/random.gd")
const _Report := preload("../common/report.gd")
const _Resources := preload("state/resources.gd")
const _SceneTree := preload("calls/scene_tree.gd")
const _Self := preload("sandbox.gd")
const _Statics := preload("calls/statics.gd")
const _Threads := preload("calls/threads.gd")
const _UserData := preload("user_data.gd")
const _VirtualDevice := preload("../input/virtual_device.gd")
## Only rewritten scripts name these, and an export must have them too.
const _STAND_INS: Array[Script] = [
	preload("calls/navigation_region.gd"),
	preload("calls/programs.gd"),
	preload("calls/project_files.gd"),
	preload("calls/semaphore.gd"),
]

## The editor adds this to Play while a trainer waits.
const ARGUMENT := "--gdrl-sandbox"
const USER_DATA_VARIABLE := "GDRL_USER_DATA"

## Null until a trainer is expected.
static var current: _Self

static var _settings: _EngineSettings

var user_data := _UserData.new()
var scripts: _GameScripts
var devices: _Devices
## Whether the running episodes are the first since a fresh start.
var is_fresh := false

var _tree: SceneTree
var _connections: _Connections
var _resources: _Resources
var _autoloads: _Autoloads
## The kept autoloads, and what they hold.
var _spared := []
## What user:// held when the first episode after the last start began. Null until then.
var _episode_files: Variant


## Call this as the root enters the tree, in any game that a trainer may come to.
static func note_launch(tree: SceneTree) -> void:
	_settings = _EngineSettings.new(tree)
	tree.root.tree_exited.connect(func() -> void: _settings = null)


## Best called before any of the game's scripts is loaded. Later, the game has to start afresh.
static func enter(tree: SceneTree) -> _Self:
	if current == null:
		current = new(tree)
	return current


func _init(tree: SceneTree) -> void:
	_tree = tree
	if OS.get_environment(USER_DATA_VARIABLE):
		user_data.start_from(OS.get_environment(USER_DATA_VARIABLE))
	scripts = _GameScripts.new()
	_connections = _Connections.new(scripts)
	_resources = _Resources.new(scripts, _connections)
	_Clock.varies_start = scripts.mentions("seed(") or scripts.mentions("seed =")
	_Threads.on_first_use = _wait_for_threads
	_Threads.on_warning = push_warning
	var launch_seed := OS.get_environment("GDRL_SEED").hash()
	_Clock.restart(launch_seed)
	_seed(launch_seed)
	scripts.rewrite(user_data.scratch)
	tree.node_added.connect(_on_node_added)
	tree.root.tree_exited.connect(_on_quit)


func begin_training(on_quit: Callable) -> void:
	_SceneTree.on_quit = on_quit
	_Threads.on_warning = _Report.warn_trainer
	if scripts.problem:
		_Report.warn_trainer(scripts.problem)
	devices = _Devices.new()
	_VirtualDevice.send_raw_events_to(_Devices.parse_input_event)
	_tree.root.add_child.call_deferred(devices, false, Node.INTERNAL_MODE_BACK)


## The first of three steps of a fresh start. Call it while the scene is still there.
func stop_game(kept_autoloads: PackedStringArray) -> void:
	_Threads.finish()
	if _autoloads == null:
		_autoloads = _Autoloads.new(_tree.root, scripts)
		_autoloads.warning.connect(func(message: String) -> void: _Threads.on_warning.call(message))
		_settings.narrow_to(scripts)
	_connections.kept = _autoloads.keep(kept_autoloads)
	_spared = _connections.kept.duplicate()
	for autoload in _connections.kept:
		_spared.append_array(_Properties.objects_held_by(autoload))
	_resources.note_loaded()
	_tree.unload_current_scene()
	_autoloads.clear_root(_spared)
	_autoloads.stop()
	_stop_timers()


## The second step, for when the old game's deferred calls have run.
func clear_game() -> void:
	_resources.note_loaded()
	_tree.unload_current_scene()
	_autoloads.strip(_connections, _spared)
	_Threads.finish()
	_stop_timers()
	var sources: Array[Object] = [_tree, _tree.root, _tree.get_multiplayer(), Input]
	sources.append_array([RenderingServer, NavigationServer2D, NavigationServer3D, AudioServer])
	for source in sources:
		_connections.cut_from(source)
	_resources.cut_connections()
	_VirtualDevice.release_all()
	_Devices.release_all()
	_settings.restore()
	user_data.restore()
	_episode_files = null
	is_fresh = true


## The last step, which has [param scene] enter the tree at the end of this frame.
func start_game(scene: PackedScene, episode_seed: int) -> void:
	_Clock.restart(episode_seed)
	# How much these two draw depends on earlier episodes, so each has a seed of its own.
	_seed(episode_seed + 1)
	_resources.restore()
	_seed(episode_seed + 2)
	_Statics.restart()
	_seed(episode_seed)
	_Threads.set_loading(true)
	_autoloads.build()
	_tree.change_scene_to_packed(scene)
	_autoloads.enter()


func finish_loading() -> void:
	_Threads.set_loading(false)


## For episodes that begin together with no fresh start. The files that a launch made stay.
func begin_episodes() -> void:
	if _episode_files == null:
		_episode_files = user_data.contents()
	else:
		user_data.restore(_episode_files)
		is_fresh = false


## For a seeded reset with no fresh start.
func reseed(new_seed: int) -> void:
	_Random.restart(new_seed)
	_Clock.skip_to_whole_second()


func _seed(new_seed: int) -> void:
	seed(new_seed)
	_Random.forget_generators()
	_Random.restart(new_seed)


func _stop_timers() -> void:
	for timer in _SceneTree.take_timers():
		_connections.cut_from(timer, true)
		if not timer.timeout.has_connections() and timer not in _spared:
			timer.time_left = 0.0
	for tween in _tree.get_processed_tweens():
		if tween not in _spared:
			tween.kill()


func _wait_for_threads() -> void:
	_tree.physics_frame.connect(_Threads.finish)
	_tree.process_frame.connect(_Threads.finish)


func _on_node_added(node: Node) -> void:
	var script := node.get_script() as GDScript
	if script != null and script.resource_path.contains("::"):
		scripts.rewrite_built_in.call_deferred(script)


func _on_quit() -> void:
	_Statics.forget()
	_SceneTree.forget()
	_Devices.forget()
	_VirtualDevice.send_raw_events_to(Input.parse_input_event)
	_Threads.on_first_use = Callable()
	_Threads.on_warning = Callable()
	_UserData.remove(user_data.scratch)
	current = null
