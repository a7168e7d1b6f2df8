extends Node

const AGENT := preload("res://agent.gd")


func _ready() -> void:
	for index in 16:
		add_child(AGENT.new())
