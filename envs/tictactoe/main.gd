extends Node2D
## Many boards for a trainer. Otherwise one, on which you play the noughts.


func _ready() -> void:
	if not $Sync.is_training():
		$Board/Noughts.control_mode = AIController2D.ControlModes.HUMAN
		return
	var count: int = $Sync.params.get("arenas", 64)
	var columns := ceili(sqrt(count))
	for index in range(1, count):
		var board: Node2D = load($Board.scene_file_path).instantiate()
		board.position = 540 * Vector2(index % columns, floori(float(index) / columns))
		add_child(board, true)
	$Camera.position = Vector2.ONE * 270 * (columns - 1)
	$Camera.zoom = Vector2.ONE / columns
