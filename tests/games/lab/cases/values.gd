extends AIController2D
## Mixed spaces. It observes its last action, and from step 2 on commits params.fault.

var last := {"tool": 0, "stick": [0.0, 0.0], "a": 0, "b": 0, "gas": [0.0]}
var steps := 0
var nothing = null


func get_obs():
	var obs := {
		"room": last.tool,
		"floor": [last.a],
		"mixed": [1, true, Vector2(2, 3), [0.5, Vector3i(4, 5, 6)]],
		"stick": PackedFloat64Array(last.stick),
		"type": [last.a, last.b, last.gas[0]],
		"grid.2x2": PackedFloat32Array([1, 2, 3, 4]),
	}
	var faults := {
		"nan": ["stick", [0.0, NAN]],
		"inf": ["stick", PackedFloat32Array([-INF, 0.0])],
		"size": ["stick", [0.0, 0.0, 0.0]],
		"null": ["stick", [0.0, null]],
		"text": ["stick", ["1", 0.0]],
		"range": ["room", 5],
		"fraction": ["room", 1.5],
	}
	if _fault() in faults:
		obs[faults[_fault()][0]] = faults[_fault()][1]
	if _fault() == "missing":
		obs.erase("stick")
	return obs


func get_obs_space():
	return {
		"room": {"size": 5, "space": "discrete"},
		"floor": {"size": [5], "space": "discrete"},
		"mixed": {"size": [8], "space": "box"},
		"stick": {"size": [2], "space": "box", "low": -1, "high": 1},
		"type": {"size": 3, "space": "box"},
		"grid.2x2": {"size": [2, 2], "space": "box"},
	}


func get_action_space():
	var space := {
		"tool": {"size": 5, "action_type": "discrete"},
		"stick": {"size": 2, "action_type": "continuous"},
		"a": {"size": 2, "action_type": "discrete"},
		"b": {"size": 2, "action_type": "discrete"},
		"gas": {"size": 1, "action_type": "continuous", "low": 0, "high": 100},
	}
	if params.get("fault") == "misspelt":
		space.a.action_type = "discret"
	if params.get("fault") == "unlike" and name == "Agent1":
		space.tool.size = 4
	return space


func set_action(action):
	last = action
	steps += 1
	match _fault():
		"reward":
			reward = NAN
		"stat":
			record_stat("speed", INF)
		"script":
			nothing.explode()
		"complain":
			push_error("out of ammo")
			get_node("Missing")
		"freeze":
			OS.delay_msec(60_000)
		"crash":
			print("last words")
			OS.kill(OS.get_process_id())


func _physics_process(_delta):
	if _fault() == "elsewhere":
		nothing.explode()


func on_episode_begin():
	last = {"tool": 0, "stick": [0.0, 0.0], "a": 0, "b": 0, "gas": [0.0]}


func _fault():
	var is_culprit = name == "Agent%d" % (params.get("agents", 1) - 1)
	return params.get("fault", "") if steps >= 2 and is_culprit else ""
