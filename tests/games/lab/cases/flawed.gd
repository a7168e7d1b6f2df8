extends AIController2D
## Walks at random, and is correct unless params.flaw names things that gdrl check should find.

var place := 0.0
var stride := 0.0
var episodes := 0
var last_time := 0
# These two are spelt so that the addon misses them, as it would in C#.
var own_rng = ClassDB.instantiate("RandomNumberGenerator")
var clock := Callable(Time, "get_ticks" + "_msec")


func _physics_process(_delta):
	place += stride + rng.randf() - 0.5
	if _has("unseeded") and n_steps == 7:
		place += own_rng.randf()
	if _has("clock") and n_steps > 1 and clock.call() - last_time > 700:
		place += 1.0
	last_time = clock.call()
	reward += 0.0 if _has("unpaid") else place
	if n_steps >= 29 and not _has("endless"):
		end_episode()


func get_obs():
	var second = episodes if _has("history") else (1.0 if _has("constant") else n_steps)
	return {"place": place * (1e5 if _has("scale") else 1.0), "second": [0.0, second]}


func get_action_space():
	var one := {"size": 1, "action_type": "continuous"}
	return {"stride": one, "horn": one} if _has("idle") else {"stride": one}


func set_action(action):
	stride = action.stride[0]


func get_action():
	return {"stride": [0.25]}


func get_info():
	return {"params": params}


func on_episode_begin():
	place = randf() if params.get("global") else 0.0
	stride = 0.0
	episodes += 1


func _has(flaw):
	return flaw in params.get("flaw", "").split(" ")
