extends AIController2D
## Has three members whose names gdrl's controller has too.

@export var team := "red"

var rng = RandomNumberGenerator.new()
var last := {"push": [0.0, 0.0], "gear": 0, "horn": 0}
var decisions := 0


func _ready():
	super()
	rng.seed = 5  # This comment's rng stays.


func _physics_process(delta):
	if _player.setup.get("style") == "counting":
		n_steps += 1
		if n_steps >= reset_after:
			done = true
			needs_reset = true
	else:
		super(delta)


func end_episode(last_reward: float):
	done = true
	reward += last_reward
	if _player.setup.get("style") == "later":
		needs_reset = true
	else:
		_player.put_back()


func get_reward():
	if _player.place >= _player.setup.get("judge_at", INF):
		done = true
		needs_reset = true
	return reward


func get_obs():
	var obs := {"obs": [_player.place, last.push[0], last.gear, heuristic == "model"]}
	if _player.setup.get("fault") and decisions == 2:
		obs.obs[1] = NAN if _player.setup.fault == "nan" else [1, 2]
	if _player.setup.has("sync_at"):
		obs.obs[3] = _player.moved_in_frame == Engine.get_physics_frames()
	if _player.setup.get("picture"):
		var picture := Image.create_empty(6, 4, false, Image.FORMAT_RGBA8)
		picture.set_pixel(1, 0, Color.RED)
		obs["eye_2d"] = picture.get_data().hex_encode()
	return obs


func get_obs_space():
	var space := {"obs": {"size": [4], "space": "box"}}
	if _player.setup.get("picture"):
		space["eye_2d"] = {"size": [3, 4, 6], "space": "box"}
	return space


func get_action_space():
	var space := {"push": {"size": 2, "action_type": "continuous"}}
	for key in _player.setup.get("choices", {"gear": 3}):
		space[key] = {
			"size": _player.setup.get("choices", {}).get(key, 3), "action_type": "discrete"
		}
	return space


func set_action(action):
	if control_mode == ControlModes.ONNX_INFERENCE:
		print("PLAYED ", JSON.stringify([n_steps, get_obs().obs, action], "", true, true))
	last.merge(action, true)
	decisions += 1


func get_info():
	return {"feelers": $"../Feeler".calculate_raycasts(), "agents": is_in_group("AGENT")}
