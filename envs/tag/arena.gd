extends Node2D
## Keeps three runners on the field, and takes off those who are caught.

const Runner := preload("res://runner.gd")

const ROOM := Vector2(220, 115)
const RUNNERS := 3
const REACH := 22.0

var runners: Array[Runner] = []

@onready var tagger: AIController2D = $Tagger


func _ready() -> void:
	for index in RUNNERS:
		_spawn()


func _physics_process(_delta: float) -> void:
	for runner in runners:
		if runner.n_steps > 0 and runner.position.distance_to(tagger.position) < REACH:
			tagger.reward += 1.0
			tagger.catches += 1
			runner.reward -= 1.0
			runner.record_stat("survived", 0.0)
			runner.end_episode()
			runner.queue_free()
			runners.erase(runner)
			_spawn()
			break


func _draw() -> void:
	draw_rect(Rect2(-ROOM, 2 * ROOM).grow(12), Color(0.075, 0.1, 0.17))


func _spawn() -> void:
	runners.append(Runner.new())
	runners[-1].name = "Runner"
	add_child(runners[-1], true)
