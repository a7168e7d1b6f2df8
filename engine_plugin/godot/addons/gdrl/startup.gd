class_name GdrlStartup
extends ResourceFormatLoader
## Used by gdrl to prepare the game before its autoloads and its main scene. It loads nothing.
##
## Godot creates each named resource loader at that moment, so no project setting is needed.

const _Sandbox := preload("sandbox/sandbox.gd")
const _TickPacer := preload("core/tick_pacer.gd")
const _TrainerConnector := preload("link/trainer_connector.gd")

const SCENE_VARIABLE := "GDRL_SCENE"
## With this, `gdrl check` tries a window that is larger, and of another shape.
const OTHER_SIZE_VARIABLE := "GDRL_OTHER_WINDOW_SIZE"

var _tree := Engine.get_main_loop() as SceneTree
var _refusal := ""


func _init() -> void:
	if _tree == null or Engine.is_editor_hint() or _tree.root.is_inside_tree():
		return
	if DisplayServer.get_name() == "headless":
		_tree.root.tree_entered.connect(_size_window, CONNECT_ONE_SHOT)
	if _TrainerConnector.may_connect():
		_tree.root.tree_entered.connect(_Sandbox.note_launch.bind(_tree), CONNECT_ONE_SHOT)
	var is_expected := (
		_Sandbox.ARGUMENT in OS.get_cmdline_args() and _TrainerConnector.may_connect()
	)
	if is_expected or _TrainerConnector.is_launched():
		_Sandbox.enter(_tree)
	if _TrainerConnector.is_launched():
		if OS.get_environment(SCENE_VARIABLE):
			_tree.root.child_order_changed.connect(_replace_main_scene)
	elif _TrainerConnector.has_address():
		_tree.physics_frame.connect(_look_for_trainer, CONNECT_ONE_SHOT)
	elif not _TrainerConnector.may_connect() and OS.has_environment("GDRL_SEED"):
		_refusal = _TrainerConnector.NO_TRAINER
		# gdrl starts a game with this, and would wait for it in vain.
		if _TickPacer.FIXED_FPS_ARGUMENT in OS.get_cmdline_args():
			_tree.quit(1)


## gdrl shows the end of the log, so the reason comes after all that the game prints.
func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _refusal:
		printerr("gdrl: ", _refusal)


## Without a display the window is 64 by 64, whatever the project says.
func _size_window() -> void:
	var size := Vector2i.ZERO
	for axis in 2:
		var side: String = ["width", "height"][axis]
		size[axis] = _setting("window_%s_override" % side)
		if size[axis] <= 0:
			size[axis] = _setting("viewport_" + side)
	if OS.has_environment(OTHER_SIZE_VARIABLE):
		size = Vector2(size) * Vector2(1.75, 1.5)
	_tree.root.size = size


func _setting(key: String) -> int:
	return ProjectSettings.get_setting_with_override("display/window/size/" + key)


## Export templates refuse a scene on the command line. This swaps the main scene for the one that
## gdrl names, before either has entered the tree.
func _replace_main_scene() -> void:
	var main := _tree.current_scene
	if main == null:
		return
	_tree.root.child_order_changed.disconnect(_replace_main_scene)
	_tree.root.remove_child(main)
	main.queue_free()
	var path := OS.get_environment(SCENE_VARIABLE)
	var packed := load(path) as PackedScene if ResourceLoader.exists(path) else null
	if packed == null:
		printerr("gdrl: the game has no scene ", path)
		_tree.quit(1)
		return
	var scene := packed.instantiate()
	_tree.root.add_child(scene)
	_tree.current_scene = scene


func _look_for_trainer() -> void:
	var session: Script = load(get_script().resource_path.get_base_dir() + "/core/session.gd")
	session.of(_tree.root).look_for_trainer()
