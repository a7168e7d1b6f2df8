extends "base.gd"
## Leaves behind every kind of state that outlasts a scene.

const CURVE = "res://curve.tres"
const STATS = preload("res://stats.tres")
const WAVES = preload("res://waves.json")

static var wave := 1
static var best: int
static var seen: Array[int] = [
	1,  # A comment, and a text with a bracket: ")".
	2,
]
static var doubled := wave * 2:
	set(value):
		doubled = value
static var from_init
static var frames_heard := 0

var stats = STATS
var roll := RandomNumberGenerator.new().randi()


class Inner:
	static var count := 5


static func _static_init():
	from_init = "set"


static func count_frames(tree):
	while true:
		await tree.process_frame
		frames_heard += 1


func _ready():
	randomize()
	roll += randi()
	var enemy := Node2D.new()
	enemy.add_to_group("strays")
	get_tree().root.add_child.call_deferred(enemy)
	get_tree().physics_frame.connect(
		func(): State.set_meta("ticks", State.get_meta("ticks", 0) + 1)
	)
	count_frames(get_tree())


func shown():
	var curve: Curve2D = load(CURVE)
	var space := get_world_2d().space
	return {
		"roll": roll,
		"order": State.order,
		"autoload": [State.lives, State.deaths_heard, State.get_child_count(), State.level],
		"scene": [Hud.title, Hud.layer, Hud.score.text, Hud.beats, Hud.timer.wait_time],
		"statics": [wave, best, seen, doubled, from_init, Inner.count],
		"resources": [stats.health, STATS.items, stats.is_hurt, get_parent().reach.radius],
		"json": WAVES.data.waves,
		"curve": curve.point_count,
		"strays": get_tree().get_node_count_in_group("strays"),
		"huds": get_tree().get_node_count_in_group("huds"),
		"orphans": Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT),
		"callbacks": [State.get_meta("ticks", 0), frames_heard],
		"gravity": PhysicsServer2D.area_get_param(space, PhysicsServer2D.AREA_PARAM_GRAVITY),
		"input": [Input.is_action_pressed("jump"), InputMap.has_action("cheat")],
		"engine":
		[Engine.time_scale, AudioServer.bus_count, get_viewport().canvas_transform.origin.x],
		"setting": ProjectSettings.get_setting("physics/2d/default_gravity"),
		"clocks": [Time.get_ticks_msec(), Engine.get_frames_drawn(), Engine.get_physics_frames()],
		"inline": get_parent().get_node("Inline").born,
		"files":
		[FileAccess.file_exists("res://best.txt"), FileAccess.file_exists("user://new.cfg")],
	}


func die():
	end_episode()
	State.lives -= 1
	State.died.emit()
	State.save(State.level + 1)
	State.lose_later()
	Hud.score.text = "9"
	Hud.layer = 1
	_change_statics_and_resources()
	var screen := CanvasLayer.new()
	screen.add_to_group("strays")
	get_tree().root.add_child.call_deferred(screen)
	get_tree().create_timer(1.0).timeout.connect(get_tree().reload_current_scene)
	get_tree().create_tween().tween_property(Hud, "layer", 50, 1.0)
	Input.action_press("jump")
	InputMap.add_action("cheat")
	Engine.time_scale = 0.5
	get_viewport().canvas_transform.origin.x = 40
	ProjectSettings.set_setting("physics/2d/default_gravity", 1.0)
	FileAccess.open("res://best.txt", FileAccess.WRITE).store_string("1")
	var config := ConfigFile.new()
	config.save("user://new.cfg")
	config.save("res://settings.cfg")
	Image.create(1, 1, false, Image.FORMAT_L8).save_png("res://death.png")


func _change_statics_and_resources():
	wave += 1
	best += 1
	seen.append(3)
	doubled = 0
	from_init = "changed"
	Inner.count += 1
	var waves = WAVES.data.waves
	waves[0].enemies -= 1
	stats.health -= 1
	stats.items.append("shield")
	stats.is_hurt = true
	get_parent().reach.radius -= 1
	State.set_meta("curve", load(CURVE))
	State.get_meta("curve").add_point(Vector2.ONE)
