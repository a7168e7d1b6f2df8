class_name AIController2D
extends Node2D
## The members that games use of the old controller.

enum ControlModes { INHERIT_FROM_SYNC, HUMAN, TRAINING, ONNX_INFERENCE, RECORD_EXPERT_DEMOS }

@export var control_mode := ControlModes.INHERIT_FROM_SYNC
@export var reset_after := 1000
@export var policy_name := "shared_policy"

var heuristic := "human"
var reward := 0.0
var done := false
var needs_reset := false
var n_steps := 0
var _player: Node2D


func _ready():
	add_to_group("AGENT")


func _physics_process(_delta):
	n_steps += 1
	needs_reset = needs_reset or n_steps > reset_after


func init(player):
	_player = player


func reset():
	needs_reset = false
	n_steps = 0


func get_obs():
	return {}


func get_obs_space():
	return {}


func get_action_space():
	return {}


func set_action(_action):
	pass


func get_reward():
	return reward


func zero_reward():
	reward = 0.0


func get_done():
	return done


func set_done_false():
	done = false


func set_heuristic(who):
	heuristic = who
