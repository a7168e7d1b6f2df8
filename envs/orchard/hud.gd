extends CanvasLayer
## Shows the count of apples, and pauses the game. It keeps running during the pause.


func _process(_delta: float) -> void:
	$Apples.text = "Apples: %d" % Basket.apples
	$Paused.visible = get_tree().paused


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("pause"):
		get_tree().paused = not get_tree().paused


func _on_menu_pressed() -> void:
	get_tree().paused = false
	get_tree().change_scene_to_file("res://menu.tscn")
