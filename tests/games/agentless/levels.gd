extends Node2D
## A menu offers two levels. In the first, any step wins. In the second, the goal is far away.

var has_won := false
var score := 0

var _walker: Node2D
var _goal := 0


func _ready():
	Global.add(self, Button.new(), "First", {"text": "1"}).pressed.connect(_begin.bind(1))
	Global.add(self, Button.new(), "Second", {"text": "2"}).pressed.connect(_begin.bind(5000))


func _physics_process(_delta):
	if _walker == null or has_won:
		return
	_walker.position.x += Input.get_axis("ui_left", "ui_right")
	score = maxi(score, int(absf(_walker.position.x) / 20))
	if absf(_walker.position.x) >= _goal + 40:
		has_won = true
		Global.add(self, Button.new(), "Next", {"text": "Next"})


func _begin(goal):
	for button in get_children():
		button.queue_free()
	_goal = goal
	_walker = Global.add(self, CharacterBody2D.new(), "Walker")
	Global.add(self, Area2D.new(), "Goal", {"position": Vector2(goal, 0)})
