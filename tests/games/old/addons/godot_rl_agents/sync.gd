class_name Sync
extends Node
## A small client of protocol 0.7, or with the setting "early" of 0.3.

@export var control_mode := 1
@export var action_repeat := 8
@export var speed_up := 1.0
@export var onnx_model_path := ""

var connected := false
var line := StreamPeerTCP.new()
var flags := {}
var clock := 0
var owed := ""
var everyone := []


func _physics_process(_delta):
	if clock == 0:
		_initialize()
	clock += 1
	if not connected or (clock - 1) % action_repeat:
		return
	if owed:
		_report()
	while not owed:
		_obey(JSON.parse_string(line.get_string()))


func _initialize():
	everyone = get_tree().get_nodes_in_group("AGENT")
	for word in OS.get_cmdline_args():
		flags[word.get_slice("=", 0)] = word.get_slice("=", 1)
	action_repeat = int(flags.get("--action_repeat", action_repeat))
	seed(int(flags.get("--env_seed", 1)))
	line.connect_to_host("127.0.0.1", int(flags.get("--port", 11008)))
	while line.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		line.poll()
	connected = line.get_status() == StreamPeerTCP.STATUS_CONNECTED
	_each("set_heuristic", ["model"])


func _obey(message):
	match message.type if message else "close":
		"env_info":
			_describe()
		"call":
			_say({"type": "call", "returns": _each(message.method)})
		"reset":
			owed = "reset"
			_each("set", ["needs_reset", true])
		"action":
			owed = "step"
			for index in everyone.size():
				everyone[index].set_action(message.action[index])
		"close":
			owed = "nothing"
			get_tree().quit()


func _describe():
	var info := {"type": "env_info", "n_agents": everyone.size()}
	info.observation_space = _each("get_obs_space")
	info.action_space = _each("get_action_space")
	if get_parent().setup.get("early"):
		info.observation_space = info.observation_space[0]
		info.action_space = info.action_space[0]
	else:
		info.agent_policy_names = _each("get", ["policy_name"])
	_say(info)


func _report():
	var answer := {"type": owed, "obs": _each("get_obs")}
	if owed == "step":
		answer.merge({"reward": _each("get_reward"), "done": _each("get_done")})
		_each("zero_reward")
		_each("set_done_false")
	owed = ""
	_say(answer)


func _each(method, arguments = []):
	return everyone.map(func(agent): return agent.callv(method, arguments))


func _say(message):
	line.put_string(JSON.stringify(message, "", false))
