extends "base.gd"

var where := ""
var awaits_from := 0


func on_episode_begin():
	if where == "on_episode_begin":
		await get_tree().physics_frame


func get_obs():
	if where == "get_obs" and ticks >= awaits_from:
		await get_tree().physics_frame
	return {"ticks": ticks}
