extends Node2D
## A basket catches fruit. It has a decoy score, lives, and actions that are no controls.

var score := 0
var ticks := 0

@onready
var basket: Area2D = Global.add(self, Area2D.new(), "Basket", {"position": Vector2(200, 280)})
@onready var label: Label = Global.add(self, Label.new(), "Count")
@onready var camera: Camera2D = Global.add(self, Camera2D.new(), "Camera")


func _ready():
	process_mode = PROCESS_MODE_ALWAYS


func _physics_process(_delta):
	if Input.is_action_just_pressed("hold_on"):
		get_tree().paused = not get_tree().paused
	if Input.is_action_just_pressed("once_more"):
		get_tree().reload_current_scene()
	if Input.is_action_just_pressed("debug_points"):
		Global.caught += 100
	camera.position.x += Input.get_action_strength("zoom")
	basket.position.x = clampf(basket.position.x + 5 * Input.get_axis("west", "east"), 0, 400)
	ticks += 1
	if ticks % 60 == 1:
		var fruit: Node2D = load("res://fruit.tscn").instantiate()
		fruit.position.x = randf_range(40, 360)
		add_child(fruit)
	for fruit in get_tree().get_nodes_in_group("fruit") if is_inside_tree() else []:
		if fruit.position.y > 280:
			_land(fruit)


func _land(fruit):
	fruit.queue_free()
	if absf(fruit.position.x - basket.position.x) < 50:
		Global.caught += 10
		Global.best = maxi(Global.best, Global.caught)
		label.text = "Fruit: %d" % Global.caught
		print("CAUGHT ", Global.caught)
		return
	Global.lives -= 1
	if Global.lives == 0:
		get_tree().change_scene_to_file("res://over.tscn")
