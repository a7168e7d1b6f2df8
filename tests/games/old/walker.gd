extends Node2D
## Walks 1 a tick. Walker 0 falls at setup.fall_at, and is put back in setup.style's way.

var setup := {}
var number := 0
var place := 50
var has_fallen := false
var moved_in_frame := -1

@onready var ai: AIController2D = $Controller


func _ready():
	ai.init(self)
	ai.reset_after = setup.get("reset_after", 1000)
	if setup.get("policies"):
		ai.policy_name = "%s%d" % [ai.team, number]


func _physics_process(_delta):
	moved_in_frame = Engine.get_physics_frames()
	if setup.get("style") != "deaf" and ai.needs_reset:
		put_back()
		return
	place += 1
	ai.reward += Wage.PER_TICK
	if number == 0 and place == setup.get("fall_at", -1):
		ai.end_episode(-10.0)


func put_back():
	place = 0
	ai.reset()
