extends Control

var _credits: Label


func _ready() -> void:
	_add_button("Play", get_tree().change_scene_to_file.bind("res://level_1.tscn"))
	_add_button("Credits", _show_credits)
	_add_button("Quit", func() -> void: get_tree().quit())
	_add_button("Join online", func() -> void: push_error("This would use the network."))
	_add_button("Covered", func() -> void: push_error("Nobody can click this."))
	var cover := ColorRect.new()
	cover.color = Color(0.09, 0.11, 0.17)
	cover.position = $Covered.position
	cover.size = $Covered.size
	add_child(cover)
	if not Game.has("credits"):
		_credits = Label.new()
		add_child(_credits)


func _add_button(text: String, action: Callable) -> void:
	var button := Button.new()
	button.name = text
	button.text = text
	button.position = Vector2(260, 80 + 50 * get_child_count())
	button.size = Vector2(120, 40)
	button.pressed.connect(action)
	add_child(button)


func _show_credits() -> void:
	_credits.text = "Made for gdrl's tests"
