extends AIController2D
## One-step episodes: repeat what is shown. params.keys chooses among the actions.

const ACTIONS := {
	"pick": {"size": 3, "action_type": "discrete"},
	"aim": {"size": 1, "action_type": "continuous", "low": 0, "high": 10},
	"flip": {"size": 2, "action_type": "discrete"},
}

var card := 0
var target := 0.0


func get_obs():
	var seen := {"card": card, "numbers": [1000.0 + target * 50.0, 7.0]}
	return seen.merged({"noise": [rng.randfn(500.0, 30.0)]}) if params.has("noise") else seen


func get_obs_space():
	var space := {"noise": {"size": [1], "space": "box"}} if params.has("noise") else {}
	space["card"] = {"size": 3, "space": "discrete"}
	space["numbers"] = {"size": [2], "space": "box"}
	return space


func get_action_space():
	var space := {}
	for key in params.get("keys", ["pick", "aim"]):
		space[key] = ACTIONS[key]
	return space


func set_action(action):
	var marks := {
		"pick": float(action.get("pick") == card),
		"aim": 1.0 - absf(action.get("aim", [0.0])[0] - target) / 3.0,
		"flip": float(action.get("flip") == int(target > 5.0)),
	}
	for key in action:
		reward += marks[key] / action.size()
	record_stat("card", card)
	end_episode()


func on_episode_begin():
	card = rng.randi_range(0, 2)
	target = rng.randf_range(1, 9)
