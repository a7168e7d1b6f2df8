extends "base.gd"
## Has no reset code. It earns 1 a tick and 10 as its episode ends, and dies as `how` says.

var how := "end"
var dies_at := 5

@onready var drawn := [get_parent().drawn, rng.randf()]


func tick():
	reward += 1.0
	if ticks == dies_at:
		call("_" + how)


func on_episode_end(truncated):
	reward += 10.0
	record_stat("truncated", float(truncated))
	record_stat("in_tree", float(is_inside_tree()))


func get_obs():
	return {"ticks": ticks, "drawn": drawn}


func get_info():
	return {"levels": Memory.levels, "root": get_tree().root.get_child_count()}


func _end():
	end_episode()


func _game_over():
	end_episode()
	get_tree().root.add_child(Node2D.new())
	get_tree().paused = true
	Engine.time_scale = 0.5


func _vanish():
	queue_free()


func _reload():
	get_tree().reload_current_scene()


func _menu():
	get_tree().change_scene_to_file("res://menu.tscn")


func _respawn():
	get_tree().create_timer(0.5).timeout.connect(get_parent().spawn.bind(str(name)))
	queue_free()


func _replace():
	var own_name := str(name)
	name = "Leaving"
	get_parent().spawn(own_name)
	queue_free()


func _quit():
	# Spelt so that the addon misses it, as it would in C#.
	get_tree().call("quit")
