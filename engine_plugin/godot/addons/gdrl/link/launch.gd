extends RefCounted
## Prepares a game that a trainer may come to, before its autoloads and its main scene.

const _Programs := preload("../sandbox/calls/programs.gd")
const _Sandbox := preload("../sandbox/sandbox.gd")
const _Session := preload("../runtime/session.gd")
const _TrainerConnector := preload("trainer_connector.gd")

const SCENE_VARIABLE := "GDRL_SCENE"
## Holds a description as JSON, for a game that has no agent. An empty one asks for trials.
const BOT_VARIABLE := "GDRL_BOT"
## If this is set too, it asks for the rollouts of a playtest.
const PLAYTEST_VARIABLE := "GDRL_PLAYTEST"

var _tree: SceneTree


func _init(tree: SceneTree) -> void:
	_tree = tree
	tree.root.tree_entered.connect(_Sandbox.note_launch.bind(tree), CONNECT_ONE_SHOT)
	if _Sandbox.ARGUMENT in OS.get_cmdline_args() or _TrainerConnector.is_launched():
		_Sandbox.enter(tree)
	if _TrainerConnector.is_launched():
		_Session.load_policies_late()
		if OS.get_environment(SCENE_VARIABLE):
			tree.root.child_order_changed.connect(_replace_main_scene)
		if OS.get_environment(BOT_VARIABLE):
			_add_bot(JSON.parse_string(OS.get_environment(BOT_VARIABLE)))
	elif _TrainerConnector.has_address():
		# The session looks for the trainer, also in a scene with no Sync.
		tree.physics_frame.connect(_Session.of.bind(tree.root), CONNECT_ONE_SHOT)


func _add_bot(description: Dictionary) -> void:
	var folder: String = get_script().resource_path.get_base_dir()
	var is_playtest := OS.has_environment(PLAYTEST_VARIABLE)
	var scripted := "/playtest/playtester.gd" if is_playtest else "/trials/trials.gd"
	var node: Node = load(folder + ("/../bot.gd" if description else scripted)).new()
	if description:
		node.name = "Bot"
		node.description = description
	_Programs.block(_tree)
	_tree.root.add_child(node, false, Node.INTERNAL_MODE_FRONT)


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
