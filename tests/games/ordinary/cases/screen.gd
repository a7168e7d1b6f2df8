extends "base.gd"
## Sends notifiers and enablers across the screen, in 2D and 3D, and counts what they say.

var counts := []
var movers := []
var frames_drawn := 0


func _ready():
	var camera := Camera2D.new()
	camera.zoom = Vector2(2, 2)
	add_child(camera)
	add_child(Camera3D.new())
	for index in 12:
		_add(index)
	RenderingServer.frame_post_draw.connect(func(): frames_drawn += 1)


func tick():
	for index in movers.size():
		var swing := sin(ticks * 0.21 + index)
		if movers[index] is Node2D:
			movers[index].position = Vector2(150, 20 * index) * swing
			movers[index].rotation = ticks * 0.1
		else:
			movers[index].position = Vector3(9 * swing, index * 0.3, -4)
	movers[0].visible = ticks % 9 != 0
	movers[2].modulate.a = float(ticks % 7 != 0)


func get_obs():
	var modes := movers.map(func(mover): return mover.process_mode)
	return {"counts": counts, "modes": modes, "frames": frames_drawn}


func _add(index):
	var kind = "VisibleOnScreen%s%dD" % ["Enabler" if index > 7 else "Notifier", 2 + index % 2]
	var mover = ClassDB.instantiate("Node%dD" % (2 + index % 2))
	var notifier = ClassDB.instantiate(kind)
	counts.append_array([0, 0])
	notifier.screen_entered.connect(func(): counts[2 * index] += 1)
	notifier.screen_exited.connect(func(): counts[2 * index + 1] += 1)
	mover.add_child(notifier)
	movers.append(mover)
	add_child(mover)
