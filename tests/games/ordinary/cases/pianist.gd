extends AIController2D
## Is shown random cues, and is paid another sum for each action that it presses.

const PAY := {"left": 1, "right": 10, "jump": 100, "p2_left": 1000, "p2_right": 10000}

## By an action's name in PAY: the one that this agent has for it.
var aliases := {}
## Forbids "right" at every other cue.
var has_mask := false
var quits_at := -1
var ticks := 0
var pressed := []
var cues := RandomNumberGenerator.new()


func _physics_process(_delta):
	ticks += 1
	reward += _pay()
	pressed.append(snappedf(_pay(), 0.1))
	if ticks == quits_at:
		print("ANSWER ", name, " ", JSON.stringify(pressed))
		get_tree().quit()


func on_episode_begin():
	ticks = 0


func get_obs():
	cues.seed = ticks
	return {"cue": [cues.randfn(0, 3), cues.randfn(0, 3), cues.randfn(0, 3)]}


func get_action_mask():
	var mask := {}
	for index in input_actions.size() if has_mask and ticks % 2 == 0 else 0:
		var entry = input_actions[index]
		if entry is Array and "right" in entry:
			mask["input_%d" % index] = [true] + entry.map(func(action): return action != "right")
	return mask


func _pay():
	var sum := 0.0
	for action in PAY:
		if aliases.is_empty() or aliases.has(action):
			sum += PAY[action] * Input.get_action_strength(aliases.get(action, action))
	return sum
