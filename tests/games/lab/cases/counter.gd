extends AIController2D
## Earns 1 a tick. Agent i dies at the tick params.die_at[i], and is thrown far away at once.

var ticks := 0
var place := 0
var episodes := 0
var pushed := 0.0
var actions := 0


func _ready():
	frame_stack = params.get("frames", 1)
	if params.get("policies"):
		policy_name = params.get("prefix", "team") + str(get_index())


func _physics_process(_delta):
	ticks += 1
	place += 1
	reward += 1.0
	if _is_due("die_at"):
		record_stat(params.get("prefix", "") + "deaths", 1.0)
		end_episode(params.get("truncate", false))
		place = -100
		reward += 10.0
	if done and place == -99:
		record_stat("after_the_end", 1.0)
	if _is_due("free_at"):
		queue_free()
	if _is_due("reload_at"):
		get_tree().reload_current_scene.call_deferred()
	if _is_due("crash_at") and not FileAccess.file_exists(params.get("crashed", "")):
		FileAccess.open(params.get("crashed", ""), FileAccess.WRITE)
		OS.kill(OS.get_process_id())
	if _is_due("move_at"):
		reparent(get_node("../Sync"))
	if _is_due("spawn_at"):
		var newcomer = get_script().new()
		newcomer.name = "Agent9"
		get_parent().add_child(newcomer)


func get_obs():
	return {"place": [place], "episodes": episodes, "pushed": [pushed, actions]}


func get_action_space():
	return {"push": {"size": 1, "action_type": "continuous"}}


func set_action(action):
	pushed = action["push"][0]
	actions += 1


func get_info():
	return {"ticks": ticks, "n_steps": n_steps, "level": params.get("level", -1)}


func on_episode_begin():
	episodes += 1
	ticks = 0
	place = 0
	actions = 0
	pushed = 0.0


func _is_due(event):
	var times = params.get(event, [])
	var index = int(str(name).trim_prefix("Agent"))
	return index < times.size() and ticks == times[index]
