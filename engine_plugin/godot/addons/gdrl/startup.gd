class_name GdrlStartup
extends ResourceFormatLoader
## Used by gdrl to prepare the game before its autoloads and its main scene. It loads nothing.
##
## Godot creates each named resource loader at that moment, so no project setting is needed. This is
## the only script that brings in the parts which a game for players lacks.

const _Session := preload("runtime/session.gd")

## The custom feature with which a release export takes a trainer.
const FEATURE := "gdrl_training"
## With this, `gdrl check` tries a window that is larger, and of another shape.
const OTHER_SIZE_VARIABLE := "GDRL_OTHER_WINDOW_SIZE"
const NO_TRAINER := (
	"this release build takes no trainer.\nTo train the game, export it with `gdrl build "
	+ "--release --for-training`, or add gdrl_training to its preset's custom features."
)

var _tree := Engine.get_main_loop() as SceneTree
var _addon: String = get_script().resource_path.get_base_dir()
var _launch: RefCounted
var _refusal := ""


func _init() -> void:
	if _tree == null or Engine.is_editor_hint() or _tree.root.is_inside_tree():
		return
	if DisplayServer.get_name() == "headless":
		_tree.root.tree_entered.connect(_size_window, CONNECT_ONE_SHOT)
	# A release build in a player's hands must not open connections, even if it has the code.
	if (OS.is_debug_build() or OS.has_feature(FEATURE)) and _has("link/link.gd"):
		_Session.extend_with(_addon.path_join("link/link.gd"))
		if OS.is_debug_build():
			_Session.extend_with(_addon.path_join("inspector/inspector.gd"))
		_launch = load(_addon.path_join("link/launch.gd")).new(_tree)
	elif OS.has_environment("GDRL_SEED"):
		_refusal = NO_TRAINER
		# gdrl starts a game with this, and would wait for it in vain.
		if "--gdrl-fixed-fps" in OS.get_cmdline_args():
			_tree.quit(1)


## gdrl shows the end of the log, so the reason comes after all that the game prints.
func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _refusal:
		printerr("gdrl: ", _refusal)


func _has(file: String) -> bool:
	return ResourceLoader.exists(_addon.path_join(file))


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
