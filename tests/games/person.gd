extends SceneTree
## Clicks random cells against the tictactoe example's policy, and prints the policy's results.

var board: Node2D
var results := []
var chance := RandomNumberGenerator.new()


func _initialize():
	var main = load("res://main.tscn").instantiate()
	main.get_node("Sync").control_mode = Sync.ControlModes.ONNX_INFERENCE
	root.add_child(main)
	await main.ready
	board = main.get_node("Arenas/Board")
	var crosses = board.get_node("Crosses")
	crosses._gdrl.ended.connect(func(_agent): results.append(crosses.reward))
	chance.seed = 1
	Engine.time_scale = 30


func _process(_delta):
	var click := InputEventMouseButton.new()
	click.pressed = true
	click.button_index = MOUSE_BUTTON_LEFT
	var cell := Vector2(chance.randi_range(-1, 1), chance.randi_range(-1, 1))
	click.position = board.get_global_transform_with_canvas() * (cell * board.CELL)
	root.push_input(click, true)
	if results.size() == 20:
		print("ANSWER ", JSON.stringify(results))
	return results.size() == 20
