extends AIController2D
## Observes noise and notes each decision. With no trainer, Agent0 prints all notes at tick 60.

var notes := []
var seen := {}
var ticks := 0


func _physics_process(_delta):
	ticks += 1
	if n_steps == 7 + 4 * get_index() and not params.get("endless"):
		end_episode()
	if name == "Agent0" and ticks == params.get("ticks", 60):
		var agents = get_parent().get_children().slice(1)
		var answer = agents.map(func(agent): return [agent.heuristic, agent.notes])
		print("ANSWER ", JSON.stringify(answer, "", true, true))
		get_tree().quit()


func get_obs():
	var noise = 0.0 if params.get("still") else rng.randfn()
	seen = {"room": n_steps % 5 if noise else 0, "stick": [noise, 1000.0], "grid": [1, 2, 3, noise]}
	return seen


func get_obs_space():
	return _ordered(
		{
			"room": {"size": 5, "space": "discrete"},
			"stick": {"size": [params.get("stick", 2)], "space": "box"},
			"grid": {"size": [2, 2], "space": "box"},
		}
	)


func get_action_space():
	return _ordered(
		{
			"tool": {"size": 3, "action_type": "discrete"},
			"stick": {"size": 2, "action_type": "continuous"},
			"gas": {"size": 1, "action_type": "continuous", "low": 0, "high": params.get("gas", 4)},
		}
	)


func set_action(action):
	notes.append({"tick": ticks, "n_steps": n_steps, "obs": seen, "action": action})


func get_action_mask():
	return {"tool": [ticks < params.last_tool_0, true, true]} if params.has("last_tool_0") else {}


func get_info():
	var last = get_parent().get_child(-1)
	return {"other": [last.heuristic, last.notes.size(), last.n_steps]}


func _ordered(space):
	if params.get("sorted"):
		space.sort()
	return space
