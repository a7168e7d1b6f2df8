@tool
@icon("icons/sync.svg")
class_name Sync
extends Node
## Connects the scene's agents to whoever plays them. Add one anywhere in the main scene.
##
## Run [code]gdrl train[/code] and press Play, in either order. While the trainer thinks, game
## time stands still. Each step is exactly [member action_repeat] physics ticks, however fast
## they run.

enum ControlModes {
	HUMAN,  ## A person plays.
	TRAINING,  ## A trainer plays. Until one is found, a person does.
	ONNX_INFERENCE,  ## The policy in [member onnx_model_path] plays.
}

const _SceneChecks := preload("scene_checks.gd")
const _Session := preload("runtime/session.gd")

## Who plays, also when changed in play. A game that gdrl has launched trains whatever this says.
@export var control_mode := ControlModes.TRAINING:
	set(mode):
		control_mode = mode
		_on_changed()
## Physics ticks from one decision to the next. A trainer may override it, and a trained policy
## keeps the value that it learned with.
@export_range(1, 16, 1, "or_greater") var action_repeat := 8
## Each episode begins by loading the scene anew, so the game needs no reset code. When one agent's
## episode ends, those of the others are truncated. Under a trainer the whole game starts afresh,
## with its autoloads and static variables. With no trainer, only the scene does.
@export var reload_on_reset := false
## The names of autoloads that keep their state from one episode of training to the next.
@export var kept_autoloads := PackedStringArray()
## A policy from [code]gdrl export[/code], for agents that name none of their own.
@export_file("*.onnx") var onnx_model_path := "":
	set(path):
		onnx_model_path = path
		_Session.preload_policy(path)
		_on_changed()
## Whether a policy takes its best action. If not, it draws one, as it did in training.
@export var deterministic_inference := true:
	set(value):
		deterministic_inference = value
		_on_changed()
## In a crowd, policies decide for some agents in each tick of a step, and not for all in its first.
@export var spread_decisions := true:
	set(value):
		spread_decisions = value
		_on_changed()
## What [member params] holds where no trainer says otherwise.
@export var default_params := {}:
	set(value):
		default_params = value
		_on_changed()
## The machine where Play looks for the trainer. The variable GDRL_HOST overrides it. A trainer on
## another machine wants a token, which the game reads from the variable GDRL_TOKEN.
@export var host := "127.0.0.1"
## The same number as in [code]gdrl train --port[/code]. GDRL_PORT overrides it.
@export_range(1, 65535) var port := 11008
## Shows the connection's state, or why a policy cannot play, in a corner of the window.
@export var show_status := true
## Shows what an agent observes, does and earns, over the game. F3 does the same. A release build
## has no inspector.
@export var show_inspector := false:
	set(value):
		show_inspector = value
		_on_changed()

## The trainer's parameters over [member default_params], from the first [code]_ready()[/code] on.
var params: Dictionary:
	get:
		if Engine.is_editor_hint() or not is_inside_tree():
			return default_params
		return _Session.of(self).episodes.scene_params()
## For Godot RL Agents scripts. It has no effect: training always runs at full speed.
var speed_up := 1.0


func _ready() -> void:
	pass


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE and not Engine.is_editor_hint():
		_Session.of(self).attach(self)
	elif what == NOTIFICATION_EXIT_TREE and not Engine.is_editor_hint():
		_Session.of(self).read_settings()
	elif what == NOTIFICATION_EDITOR_POST_SAVE:
		update_configuration_warnings()


## Whether a trainer is connected. It is known before the scene's first [code]_ready()[/code].
func is_training() -> bool:
	return not Engine.is_editor_hint() and is_inside_tree() and _Session.of(self).is_training()


func _on_changed() -> void:
	update_configuration_warnings()
	if is_inside_tree() and not Engine.is_editor_hint():
		_Session.of(self).follow(self)


func _get_configuration_warnings() -> PackedStringArray:
	return _SceneChecks.warnings_for(self)
