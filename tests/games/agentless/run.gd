extends Node3D
## A runner changes lanes on a tap. It keeps no score, and reloads when it is in the wrong lane.

var lane := 0

@onready var runner: Node3D = Global.add(self, CharacterBody3D.new(), "Runner")


func _physics_process(delta):
	lane += int(Input.is_action_just_pressed("ui_right"))
	lane -= int(Input.is_action_just_pressed("ui_left"))
	runner.position += Vector3(lane - runner.position.x, 0, -4 * delta)
	if absi(lane) > 2:
		get_tree().reload_current_scene()
