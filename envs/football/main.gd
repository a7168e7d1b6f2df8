extends Node2D
## Fits the camera to the arenas.


func _ready() -> void:
	$Camera.position = $Arenas.spacing * ($Arenas.columns - 1) / 2.0
	$Camera.zoom = Vector2.ONE * 2.0 / $Arenas.columns
