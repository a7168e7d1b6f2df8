extends Node2D
## With no trainer, you play the noughts.


func _ready() -> void:
	if not $Sync.is_training():
		$Arenas/Board/Noughts.control_mode = AIController2D.ControlModes.HUMAN
	$Camera.position = $Arenas.spacing * ($Arenas.columns - 1) / 2.0
	$Camera.zoom = Vector2.ONE / $Arenas.columns
