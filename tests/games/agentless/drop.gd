extends Node2D
## Letting go of the mouse drops a fruit where it is. Each third pauses the game for a choice, and
## the tenth pauses it for good.

var dropped := 0
var coins := 0
var ready_at := 0

@onready var label: Label = Global.add(self, Label.new(), "Coins", {"text": "0"})
@onready var choice: Button = Global.add(self, Button.new(), "Upgrade", {"visible": false})


func _ready():
	choice.process_mode = PROCESS_MODE_ALWAYS
	choice.pressed.connect(_offer.bind(false))


func _input(event):
	if event is not InputEventMouseButton or event.pressed or Time.get_ticks_msec() < ready_at:
		return
	ready_at = Time.get_ticks_msec() + 450
	var fruit: Node2D = load("res://fruit.tscn").instantiate()
	fruit.position.x = get_global_mouse_position().x
	add_child(fruit)
	coins += int(fruit.position.x > 300)
	label.text = str(coins)
	dropped += 1
	if dropped % 3 == 0:
		_offer(true)
	elif dropped == 10:
		get_tree().paused = true


func _offer(is_offered):
	choice.visible = is_offered
	get_tree().paused = is_offered
