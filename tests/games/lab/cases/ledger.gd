extends AIController2D
## Prints each of its transitions. Agents end at different ticks, in different ways.

var episode := 0
var ticks := 0
var before := []
var choice := -1
var earned := 0.0


func _ready():
	if params.get("policies"):
		policy_name = "team%d" % (get_index() % 2)
		decide_on_request = get_index() == 3


func _physics_process(_delta):
	if done:
		return
	ticks += 1
	reward += ticks * 0.5
	earned += ticks * 0.5
	if ticks % 5 == 0:
		request_decision()
	if ticks == 4 + 5 * get_index() + episode % 3:
		end_episode(episode % 2 == 0)
		_note(episode % 2 == 1, episode % 2 == 0)


func get_obs():
	return {"obs": [get_index(), episode, ticks]}


func get_action_space():
	return {"pick": {"size": 4, "action_type": "discrete"}}


func set_action(action):
	_note(false, false)
	before = get_obs().obs
	choice = action["pick"]


func on_episode_begin():
	episode += 1
	ticks = 0
	before = []
	earned = 0.0
	request_decision()


func _note(terminated, truncated):
	if before:
		var row = [before, choice, earned, get_obs().obs, terminated, truncated]
		var file = FileAccess.open(params.ledger, FileAccess.READ_WRITE)
		file.seek_end()
		file.store_line(JSON.stringify(row))
	earned = 0.0
