extends Area2D


func _ready():
	add_to_group("fruit")


func _physics_process(_delta):
	position.y += 4
