extends Node
## Emits a signal in each tick, after all that waited for physics_frame and before any other node's
## _physics_process().
##
## Godot RL Agents observed from a node, and its games count on `await` having finished by then.

signal ticked


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	process_physics_priority = -(1 << 30)


func _physics_process(_delta: float) -> void:
	ticked.emit()
