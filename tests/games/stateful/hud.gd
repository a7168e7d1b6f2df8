extends CanvasLayer

@export var title := ""
@export var timer: Timer

var beats := 0

@onready var score: Label = %Score


func _ready():
	State.order.append("Hud ready")


func _on_timeout(more):
	beats += more
