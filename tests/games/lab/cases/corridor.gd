extends AIController2D
## A task that only a right bootstrap solves. At a door, the agent enters a corridor or quits.
##
## A good corridor costs 2 to enter and pays 1 a step for ever, and a bad one is the reverse. With
## a gamma of 0.8, entering is worth 2 or -2. But episodes are truncated after two steps, so a
## learner enters the wrong ones if it takes that for a termination, bootstraps from the next
## episode's first observation, or bootstraps after quitting. params.terminate hides the truncation.

const ACTIONS := {
	"pick": {"size": 2, "action_type": "discrete"},
	"aim": {"size": 1, "action_type": "continuous", "low": 0, "high": 10},
}

var goodness := 1.0
var inside := false
var steps := 0


func get_obs():
	return {"place": [goodness * float(inside), goodness * float(not inside)]}


func get_action_space():
	var key = params.get("keys", ["pick"])[0]
	return {key: ACTIONS[key]}


func set_action(action):
	var enters = action["aim"][0] > 5.0 if action.has("aim") else action["pick"] == 1
	var quits = not (inside or enters)
	if inside:
		reward += goodness
	else:
		record_stat("right", float(enters == (goodness > 0.0)))
		reward -= 2.0 * goodness * float(enters)
	inside = true
	steps += 1
	if quits or steps == 2:
		end_episode(not (quits or params.get("terminate", false)))


func on_episode_begin():
	goodness = 1.0 if rng.randf() < 0.5 else -1.0
	inside = rng.randf() < 0.25
	steps = 0
