extends Control

const BOT_LEVEL := "res://bot_level.tscn"


func _ready() -> void:
	$Play.grab_focus()
	$Bots.visible = ResourceLoader.exists(BOT_LEVEL)


func _on_play_pressed() -> void:
	Basket.apples = 0
	get_tree().change_scene_to_file("res://level.tscn")


func _on_bot_pressed(strength: int) -> void:
	Basket.apples = 0
	Basket.strength = strength
	get_tree().change_scene_to_file(BOT_LEVEL)
