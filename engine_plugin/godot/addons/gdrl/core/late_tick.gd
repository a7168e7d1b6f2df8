extends Node
## Emits a signal from a _physics_process(), for games written for Godot RL Agents.
##
## That addon observed from its Sync node. Its games count on all that awaited physics_frame having
## finished by then, and its policies on the nodes before Sync having moved.

signal ticked

## The project setting with which agents observe and act at Sync's place in the tree.
const SETTING := "gdrl/decide_in_tree_order"
const FIRST := -(1 << 30)


func _init(priority: int) -> void:
	process_mode = PROCESS_MODE_ALWAYS
	process_physics_priority = priority


func _physics_process(_delta: float) -> void:
	ticked.emit()
