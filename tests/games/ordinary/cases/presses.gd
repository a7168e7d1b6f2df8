extends AIController2D
## Notes what a player's script would see of two actions and of the mouse.

var notes := []
var ticks := 0
var turned := Vector2.ZERO
var prefix := ""
var ends_at := -1
var quits_at := -1


func _physics_process(_delta):
	ticks += 1
	_note("tick")
	if ticks == ends_at:
		end_episode()
	if ticks == quits_at:
		print("ANSWER ", JSON.stringify(notes))
		get_tree().quit()


func _process(_delta):
	_note("frame")


func _input(event):
	if event.is_action_pressed(prefix + "jump"):
		notes.append("input down %s" % Input.is_action_just_pressed(prefix + "jump"))


func _unhandled_input(event):
	if event.is_action_released(prefix + "jump"):
		notes.append("unhandled up")
	elif event is InputEventMouseMotion:
		turned += event.relative


func on_episode_begin():
	ticks = 0


func get_obs():
	return {
		"axis": Input.get_axis(prefix + "left", prefix + "right"),
		"vector": Input.get_vector(prefix + "left", prefix + "right", "ui_up", "ui_down", 0.0),
		"turned": turned,
		"ticks": ticks,
	}


func get_info():
	var taken := notes
	notes = []
	return {"notes": taken}


func _note(where):
	var held := Input.is_action_pressed(prefix + "jump")
	var down := Input.is_action_just_pressed(prefix + "jump")
	var up := Input.is_action_just_released(prefix + "jump")
	if held or down or up:
		notes.append(
			where + " held".repeat(int(held)) + " down".repeat(int(down)) + " up".repeat(int(up))
		)
