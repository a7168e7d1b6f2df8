@tool
extends RefCounted
## Has exported policies play a scene, as one step that Undo takes back.

const _Bot := preload("../../bot.gd")
const _SceneChecks := preload("../../scene_checks.gd")

const NO_SYNC := "%s has no Sync node. Set Onnx Model Path on yours to %s."
const NO_AGENT := (
	'No agent of this scene has the policy name "%s". Open the scene that has one, '
	+ "and set its Onnx Model Path to %s."
)


## [param files] has a res:// path for each policy's name. Returns what is left to do by hand.
static func apply(history: EditorUndoRedoManager, root: Node, files: Dictionary) -> Array[String]:
	var nodes := root.find_children("*", "", true, false) + ([root] as Array[Node])
	var is_sync := func(node: Node) -> bool: return _SceneChecks.derives(node.get_script(), "Sync")
	var syncs := nodes.filter(is_sync)
	if syncs.is_empty():
		return [NO_SYNC % [root.scene_file_path, ", ".join(files.values())]]
	var left: Array[String] = []
	history.create_action("Use Trained Policy", UndoRedo.MERGE_DISABLE, root)
	_change(history, root, syncs[0], "control_mode", _SceneChecks.SYNC_INFERENCE)
	if files.size() == 1:
		_change(history, root, syncs[0], "onnx_model_path", files.values()[0])
	for policy: String in files:
		var is_its := func(node: Node) -> bool:
			return _SceneChecks.is_agent(node) and node.policy_name == policy
		var agents := nodes.filter(is_its)
		for agent: Node in agents:
			# An agent's own path wins over that of Sync.
			if files.size() > 1 or agent.onnx_model_path:
				_change(history, root, agent, "onnx_model_path", files[policy])
		if files.size() > 1 and agents.is_empty():
			left.append(NO_AGENT % [policy, files[policy]])
	history.commit_action()
	EditorInterface.edit_node(syncs[0])
	return left


## For a policy that was trained with no code. It takes the place of any earlier one.
static func add_bot(history: EditorUndoRedoManager, root: Node, file: String) -> void:
	var is_bot := func(node: Node) -> bool: return node.get_script() == _Bot
	var bot: Node = root.get_children().filter(is_bot).pop_back()
	history.create_action("Use Trained Policy", UndoRedo.MERGE_DISABLE, root)
	if bot == null:
		bot = Node.new()
		bot.name = "Bot"
		bot.set_script(_Bot)
		history.add_do_method(root, "add_child", bot, true)
		history.add_do_property(bot, "owner", root)
		history.add_do_reference(bot)
		history.add_undo_method(root, "remove_child", bot)
	_change(history, root, bot, "onnx_model_path", file)
	history.commit_action()
	EditorInterface.edit_node(bot)


static func _change(
	history: EditorUndoRedoManager, root: Node, node: Node, property: String, value: Variant
) -> void:
	history.add_do_property(node, property, value)
	history.add_undo_property(node, property, node.get(property))
	# A change inside an instanced scene is saved only if its children are editable.
	var instance := node.owner
	while instance != null and instance != root:
		if not root.is_editable_instance(instance):
			history.add_do_method(root, "set_editable_instance", instance, true)
			history.add_undo_method(root, "set_editable_instance", instance, false)
		instance = instance.owner
