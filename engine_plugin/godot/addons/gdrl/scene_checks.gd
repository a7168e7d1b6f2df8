@tool
extends RefCounted
## Finds mistakes in a scene's agents, for the editor's configuration warnings.
##
## Sync speaks for the controllers. If they were tool scripts, Godot would warn about every
## script that extends one.

const REQUIRED: Array[String] = ["get_obs", "get_action_space", "set_action"]
const SYNC_INFERENCE := 2
const AGENT_INFERENCE := 3


static func warnings_for(sync: Node) -> PackedStringArray:
	var root := sync.owner if sync.owner != null else sync
	var nodes := root.find_children("*", "", true, false)
	nodes.append(root)
	var warnings := PackedStringArray()
	if nodes.filter(func(node: Node) -> bool: return derives(node.get_script(), "Sync")).size() > 1:
		warnings.append("The scene has several Sync nodes. Keep one.")
	var agents := nodes.filter(is_agent)
	if agents.is_empty():
		warnings.append(
			"The scene has no AIController2D or AIController3D, unless a script adds them."
		)
	for agent: Node in agents:
		for problem in _problems_of(agent, sync):
			if not Array(warnings).any(func(said: String) -> bool: return said.ends_with(problem)):
				warnings.append("%s %s" % [root.get_path_to(agent), problem])
	return warnings


static func derives(script: Script, global_name: StringName) -> bool:
	while script != null and script.get_global_name() != global_name:
		script = script.get_base_script()
	return script != null


static func is_agent(node: Node) -> bool:
	return (
		derives(node.get_script(), "AIController2D") or derives(node.get_script(), "AIController3D")
	)


static func _is_sensor(node: Node) -> bool:
	return derives(node.get_script(), "ISensor2D") or derives(node.get_script(), "ISensor3D")


static func _problems_of(agent: Node, sync: Node) -> PackedStringArray:
	var problems := PackedStringArray()
	var methods: Array = agent.get_script().get_script_method_list()
	var names := methods.map(func(method: Dictionary) -> String: return method.name)
	var lacking := REQUIRED.filter(func(method: String) -> bool: return names.count(method) < 2)
	if agent.find_children("*", "", true, false).any(_is_sensor):
		lacking.erase("get_obs")
	# A script may set input_actions as it starts, which the editor does not run.
	var script: Script = agent.get_script()
	var is_own := not script.resource_path.contains("/addons/gdrl/")
	if agent.get("input_actions") or (is_own and script.source_code.contains("input_actions")):
		lacking.erase("get_action_space")
		lacking.erase("set_action")
	if lacking:
		problems.append(
			"needs %s(). Right-click it and choose Extend Script." % "(), ".join(lacking)
		)
	var inherits: bool = agent.control_mode == 0 and sync.control_mode == SYNC_INFERENCE
	if inherits or agent.control_mode == AGENT_INFERENCE:
		var path: String = agent.onnx_model_path if agent.onnx_model_path else sync.onnx_model_path
		if path.is_empty():
			problems.append("is to be played by a policy, but no Onnx Model Path is set.")
		elif not FileAccess.file_exists(path):
			problems.append("is to be played by %s, which does not exist." % path)
	return problems
