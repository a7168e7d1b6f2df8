class_name Sync
extends Node
## Connects the scene's agents to whoever plays them. Add one anywhere in the main scene.
##
## While a trainer thinks, game time stands still. Each step is exactly [member action_repeat]
## physics ticks, however fast they run.

enum ControlModes {
	HUMAN,  ## A person plays.
	TRAINING,  ## A trainer plays.
}

const Session := preload("core/session.gd")

## Who plays. A game that gdrl has launched trains whatever this says.
@export var control_mode := ControlModes.TRAINING
## Physics ticks from one decision to the next. A trainer may override it.
@export_range(1, 16, 1, "or_greater") var action_repeat := 8

## The trainer's parameters, in place before the scene's first [code]_ready()[/code].
var params: Dictionary:
	get:
		return Session.of(self).episodes.params if is_inside_tree() else {}


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE and not Engine.is_editor_hint():
		Session.of(self).attach(self)
