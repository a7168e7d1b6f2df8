extends Node

const AGENT := preload("res://agent.gd")


func _ready() -> void:
	var asked := OS.get_environment("BENCHMARK_AGENTS")
	for index in asked.to_int() if asked else 16:
		add_child(AGENT.new())
