extends Node
## An autoload that uses Orchard as a person would, and prints what it finds.

var found := {}


func _ready():
	process_mode = PROCESS_MODE_ALWAYS
	seed(1)
	for strength in ["Easy", "Medium", "Hard"]:
		await wait(3)
		get_tree().current_scene.get_node("Bots/" + strength).pressed.emit()
		found[strength] = 0
		for tick in 7200:
			var before = get_node("/root/Basket").apples
			await wait(1)
			found[strength] += maxi(0, get_node("/root/Basket").apples - before)
		get_tree().change_scene_to_file("res://menu.tscn")
	await wait(3)
	get_tree().current_scene.get_node("Bots/Hard").pressed.emit()
	await wait(3)
	get_tree().current_scene.get_node("BarrelTimer").stop()
	await take_over()
	await pause()
	print("ANSWER ", JSON.stringify(found))
	get_tree().quit()


func take_over():
	while not Input.is_action_pressed("move_left"):
		await wait(1)
	press(KEY_A, true)
	await wait(200)
	found.held = [agent().heuristic, agent().get_parent().position.x]
	press(KEY_A, false)
	await wait(170)
	found.idle = [agent().heuristic, agent().get_parent().position.x]
	await wait(200)
	found.handed_back = [agent().heuristic, agent().get_parent().position.x > 60]


func pause():
	press(KEY_ESCAPE, true)
	await wait(3)
	var before = [agent().n_steps, Input.get_axis("move_left", "move_right")]
	var menu = get_tree().current_scene.get_node("Hud/Paused")
	await wait(1200)
	found.paused = [
		menu.visible, before == [agent().n_steps, Input.get_axis("move_left", "move_right")]
	]
	menu.get_node("Strength").item_selected.emit(0)
	menu.get_node("Resume").pressed.emit()
	await wait(2000)
	found.resumed = [agent().n_steps > before[0] + 1990, agent().policy_randomness > 0]


func agent():
	return get_tree().get_first_node_in_group("AGENT")


func press(key, is_down):
	var event := InputEventKey.new()
	event.physical_keycode = key
	event.pressed = is_down
	Input.parse_input_event(event)


func wait(ticks):
	for tick in ticks:
		await get_tree().physics_frame
