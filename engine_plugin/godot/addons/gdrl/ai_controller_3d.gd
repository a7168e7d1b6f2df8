@icon("icons/ai_controller_3d.svg")
class_name AIController3D
extends Node3D
## Makes a node an agent in a 3D game. Extend it, and write [method get_obs]. Then set
## [member input_actions], or write [method get_action_space] and [method set_action].
##
## The scene also needs a [Sync] node. A script may override [code]_ready()[/code] and
## [code]_physics_process()[/code] without calling [code]super[/code].

enum ControlModes {
	INHERIT_FROM_SYNC,  ## Whoever the [Sync] node says.
	HUMAN,  ## A person plays this agent, also while others train.
	TRAINING,  ## A trainer plays it, if there is one.
	ONNX_INFERENCE,  ## A trained policy plays it, also while others train.
	RECORD_EXPERT_DEMOS,  ## For Godot RL Agents scripts. A person plays, and nothing is recorded.
}

const _Agent := preload("runtime/agent.gd")
const _Session := preload("runtime/session.gd")

## The actions of the project's Input Map that the agent presses, such as
## [code][["move_left", "move_right"], "jump"][/code]. A name is a button. Of a list, at most one is
## held. [code]{"axis": ["left", "right"]}[/code] is an analogue stick, and
## [code]{"mouse": 600}[/code] moves the mouse by up to that many pixels a second. Set it before the
## game starts.
@export var input_actions := []
## Who plays this agent. It may be changed while playing, and the episode goes on.
@export var control_mode := ControlModes.INHERIT_FROM_SYNC:
	set(mode):
		control_mode = mode
		_gdrl.set_own_mode(mode)
## The trained policy for this agent, in place of [member Sync.onnx_model_path].
@export_file("*.onnx") var onnx_model_path := "":
	set(path):
		onnx_model_path = path
		_Session.preload_policy(path)
		_gdrl.control_changed.emit(_gdrl)
## Physics ticks from a policy's decision to its action. -1 is the delay that it was trained with.
@export_range(-1, 60, 1, "or_greater", "suffix:ticks") var policy_reaction_delay := -1
## The share of a policy's decisions that are random. A little can free a bot that gets stuck.
@export_range(0.0, 1.0, 0.01) var policy_randomness := 0.0
## Physics ticks after which an episode of training is truncated. 0 means no limit.
@export_range(0, 10000, 1, "or_greater", "suffix:ticks") var reset_after := 1000:
	set(ticks):
		reset_after = ticks
		_gdrl.limit_changed.emit(_gdrl)
## How many steps' observations the policy sees at once. An episode starts with copies of its first.
@export_range(1, 8, 1, "or_greater") var frame_stack := 1
## Agents with the same name share a policy, and so need the same spaces.
@export var policy_name := "shared_policy"
## The agent's side in self-play. Team 0 learns, and its earlier versions play the others.
@export_range(0, 16, 1, "or_greater") var team := 0
## Decides only after [method request_decision], as in a board game. Set it before the game starts.
@export var decide_on_request := false

## Add the agent's rewards to this. It is collected and cleared at each decision.
var reward := 0.0
## The random number generator for this agent. It is seeded for each episode from the run's seed,
## the agent and the episode's number.
var rng := RandomNumberGenerator.new()
## [member Sync.default_params], overlaid with the trainer's and with the options of its last reset.
var params := {}
## [code]"human"[/code] while a person plays this agent, [code]"model"[/code] while a policy does.
var heuristic := "human"
## True from the end of an episode until the next begins. Setting it ends the episode.
var done := false:
	set(value):
		if value and not _gdrl.legacy.is_reset_pending():
			_gdrl.end(_gdrl.legacy.is_time_up())
		done = _gdrl.is_done()
## Physics ticks since the episode began.
var n_steps := 0:
	get:
		return n_steps if _gdrl_counts else _gdrl.ticks()
	set(value):
		if not _gdrl_counts:
			_gdrl.legacy.enable(self, _gdrl.ticks())
		if value >= reset_after and n_steps < reset_after:
			_gdrl.legacy.reach_limit()
		n_steps = value
## For games that reset themselves, as Godot RL Agents has it: asks the game to do so now.
var needs_reset := false:
	get:
		_gdrl.legacy.note_read()
		# The game is about to put things back, so this is the moment of the final observation.
		if needs_reset and _gdrl.legacy.is_time_up():
			_gdrl.end(true)
		return needs_reset
	set(value):
		_gdrl.legacy.enable(self, _gdrl.ticks())
		needs_reset = value
		_gdrl.legacy.note_needs_reset(value)
		if value and _Session._Settings.reloads_on_reset and _gdrl.legacy.is_time_up():
			_gdrl.end(true)

var _player: Node3D
var _gdrl := _Agent.new(self)
## A copy of _gdrl.legacy.enabled, since such games ask for it several times in each tick.
var _gdrl_counts := false


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE and not Engine.is_editor_hint():
		add_to_group("AGENT")
		_Session.of(self).roster.enter(_gdrl)
	elif what == NOTIFICATION_READY and not _gdrl_counts:
		var has_own := _Agent._ControllerCalls.overrides(self, "_physics_process")
		set_physics_process(is_physics_processing() and has_own)
	elif what == NOTIFICATION_EXIT_TREE and not Engine.is_editor_hint():
		_Session.of(self).roster.exit(_gdrl)
	elif what == NOTIFICATION_PAUSED:
		_Session._Roster._Pauses.expect()
	elif what == NOTIFICATION_PREDELETE and _gdrl.node == self:
		_gdrl.leave()


func _ready() -> void:
	pass


func _physics_process(_delta: float) -> void:
	if _gdrl_counts:
		n_steps += 1
		if n_steps > reset_after and reset_after > 0 and _Session._Report.has_trainer():
			needs_reset = true


## Returns what the agent sees, such as [code]{"obs": [speed, position]}[/code]: any keys, each with
## numbers, bools, vectors, arrays of them, or an [Image]. Keys and sizes must stay the same. Unless
## you override it, it reads the sensors under this node, by their names.
func get_obs() -> Dictionary:
	return _gdrl.sensors.read(self)


## Optional. Declares observations, which are otherwise inferred from [method get_obs]:
## [code]{"room": {"size": 5, "space": "discrete"}, "obs": {"size": [3], "space": "box"}}[/code].
func get_obs_space() -> Dictionary:
	return {}


## What the agent can do: [code]{"move": {"size": 2, "action_type": "continuous"},
## "tool": {"size": 3, "action_type": "discrete"}}[/code]. Continuous values lie in -1 to 1
## unless [code]"low"[/code] and [code]"high"[/code] say otherwise. A discrete size such as
## [code][3, 2][/code] makes several choices at once, which arrive as an [Array] of ints.
func get_action_space() -> Dictionary:
	return {}


## Receives each decision: an [Array] of floats for a continuous key, an [int] for a discrete one.
func set_action(_action: Dictionary) -> void:
	pass


## Optional. Which choices are allowed now, such as [code]{"tool": [true, false, true]}[/code].
func get_action_mask() -> Dictionary:
	return {}


## Optional. The reward since the last call.
func get_reward() -> float:
	return reward


## Optional. Extra values for Python's [code]info[/code]. The policy does not see them.
func get_info() -> Dictionary:
	return {}


## Optional. Resets the game for a new episode, using [member rng] and [member params].
func on_episode_begin() -> void:
	pass


## Optional. Called as an episode ends, also at its time limit or because this node is freed.
## Rewards and stats from here still count for that episode.
func on_episode_end(_truncated: bool) -> void:
	pass


## Optional. What a person's input, or a script, would do now, in the form that [method set_action]
## gets. [code]gdrl record[/code] plays and keeps these actions. It reads [member input_actions] by
## itself.
func get_action() -> Variant:
	return null


## Optional, with [method load_state]. All that this agent's part of the game needs to go on from
## here, as plain data with no objects. Without them, a snapshot is restored by replay.
func save_state() -> Variant:
	return null


## Optional. Puts back what [method save_state] returned.
func load_state(_state: Variant) -> void:
	pass


## Adds to the reward under a name, such as [code]"coin"[/code]. Training shows each such term, and
## [code]reward_weights[/code] can rescale it. Plain additions to [member reward] are the term
## [code]"other"[/code].
func add_reward(value: float, term: String = "other") -> void:
	_gdrl.rewards.add(value, term)


## Ends the episode and takes its final observation now. Reward counts to the end of this tick.
## [param truncated] means that it was cut short, not won or lost.
func end_episode(truncated: bool = false) -> void:
	_gdrl.end(truncated)


## With [member decide_on_request]: asks for one decision, at the next step.
func request_decision() -> void:
	_gdrl.set_requested(true)


## Adds a value to the average that the run's metrics show under [param stat_name].
func record_stat(stat_name: String, value: float) -> void:
	if _gdrl.is_earning():
		_gdrl.rewards.add_stat(stat_name, value)


## For Godot RL Agents scripts: keeps the node that this controls as [code]_player[/code].
func init(player: Node3D) -> void:
	_player = player
	_gdrl.legacy.enable(self, _gdrl.ticks())


## For Godot RL Agents scripts: the game calls it when it has reset itself.
func reset() -> void:
	n_steps = 0
	needs_reset = false


## For Godot RL Agents scripts: calls [method reset] if the episode is over.
func reset_if_done() -> void:
	if done:
		reset()


## Called to set [member heuristic].
func set_heuristic(who: Variant) -> void:
	heuristic = who


## For Godot RL Agents scripts: says whether the episode is over. If overridden, it is called at
## each tick.
func get_done() -> Variant:
	return done


## For Godot RL Agents scripts that override [method get_done]: called when an episode begins.
func set_done_false() -> void:
	pass


## Clears the reward. It is called once the reward has been collected.
func zero_reward() -> void:
	reward = 0.0
	if _gdrl.rewards.pending_terms:
		_gdrl.rewards.drop_terms()
