extends RefCounted
## Gives each agent to its player: a person, a trained policy, or the trainer.

## A policy cannot run, or an agent cannot press its input actions. A person then plays it.
signal failed(message: String)
## A person has been given an agent that is set to train.
signal trainer_wanted
## An agent has come that moves the mouse.
signal mouse_taken

const _Actions := preload("actions.gd")
const _Actuator := preload("actuator.gd")
const _Agent := preload("agent.gd")
const _Episodes := preload("episodes.gd")
const _Person := preload("person.gd")
const _Player := preload("player.gd")
const _Report := preload("../common/report.gd")
const _Settings := preload("settings.gd")

const SHARED_INPUT := (
	'has "%s" in input_actions, and so has %s. A game has only one Input, so each would steer '
	+ "both.\nGive each player actions of its own, such as p1_jump and p2_jump. Or keep one agent "
	+ "in the game, and run several copies with --instances."
)
const NOT_TRAINING := (
	"An agent is set to Training, but %s. So a person plays it.\n"
	+ "For a policy to play, set Control Mode to Onnx Inference."
)

static var _runner_script: GDScript

var trainer: _Player
var person: _Person
## The person, and then each policy.
var in_game: Array[_Player] = []
## Whether the tick runs as it ends, for the sake of agents with input actions.
var decide_at_end := false
## Whether some policy decides at the other end of the tick.
var use_both_moments := false
## The agents whose control_mode or policy may have changed.
var stale := {}

var _episodes: _Episodes
## By whether its agents have input actions, a policy's path, and the settings it is played with.
var _runners := {}
## For each agent that does not learn.
var _player_of := {}
var _acting_each_tick: Array[_Agent] = []
var _has_learners := false
## If it is set, the trainer gets no other agent.
var _only_learner: _Agent


## Loaded at its first use, so that a game that only trains does not compile inference.
static func runner_script() -> GDScript:
	if _runner_script == null:
		var folder := (_Player as Script).resource_path.get_base_dir()
		_runner_script = load(folder.path_join("policy_runner.gd"))
	return _runner_script


func _init(episodes: _Episodes) -> void:
	_episodes = episodes
	person = _Person.new(episodes)
	in_game = [person]


## Call this while no agent has a player.
func add_trainer(player: _Player) -> void:
	trainer = player
	in_game = [person]
	_runners = {}
	decide_at_end = false
	use_both_moments = false


func train_only(agent: _Agent) -> void:
	_only_learner = agent


func add(agents: Array[_Agent]) -> void:
	# A trainer is never left with nobody to train because the scene is set up for shipping.
	var all_learn := not _has_learners and not agents.any(_learns)
	choose_moment(agents)
	for agent in agents:
		agent.actuator.read_input_actions(agent.node.input_actions)
		var inputs := agent.actuator.inputs
		if inputs != null and inputs.acts_each_tick():
			_acting_each_tick.append(agent)
		if inputs != null and inputs.mouse_key:
			mouse_taken.emit()
	for agent in agents:
		if trainer != null and (all_learn or _learns(agent)) and _can_press(agent):
			agent.tell_of_player("model", _mode_of(agent))
			_has_learners = true
			trainer.add(agent)
		else:
			agent.control_changed.connect(_on_control_changed)
			_route(agent)


## [param leavers] has each of them as a key.
func remove(leavers: Dictionary) -> void:
	for agent: _Agent in leavers:
		if _player_of.has(agent):
			agent.control_changed.disconnect(_on_control_changed)
			_player_of[agent].remove({agent: true})
			_player_of.erase(agent)
			stale.erase(agent)
		_acting_each_tick.erase(agent)
	if trainer != null:
		trainer.remove(leavers)


## Under a trainer, its learners set the moment of the tick. All others keep their own.
func choose_moment(agents: Array[_Agent]) -> void:
	var is_up_to_learners := trainer != null and (_has_learners or agents.any(_learns))
	for agent: _Agent in agents.filter(_learns) if is_up_to_learners else agents:
		if agent.present and agent.node.input_actions:
			decide_at_end = true
	_note_moments()


## Has [method follow_changes] choose a player for each agent that does not learn.
func choose_again() -> void:
	stale.merge(_player_of)


func follow_changes() -> void:
	for agent: _Agent in stale.keys():
		if agent.present:
			stale.erase(agent)
			_route(agent)


## Carries out what earlier decisions have left for this moment of the tick.
func continue_actions(is_end: bool) -> void:
	if _Actuator.has_delays:
		var is_due := func(agent: _Agent) -> bool:
			var player: _Player = _player_of.get(agent)
			return (decide_at_end if player == null else player.decides_at_end) == is_end
		var due := _episodes.agents.filter(is_due) if use_both_moments else _episodes.agents
		_Actions.apply_delayed(due, _episodes.clock.tick_length)
	if is_end:
		for agent in _acting_each_tick:
			if not agent.is_paused():
				agent.actuator.inputs.continue_action()


## Gives an agent that does not learn to its policy, or else to a person.
func _route(agent: _Agent) -> void:
	var player: _Player = person
	if _learns(agent) and trainer == null:
		if not trainer_wanted.has_connections():
			_Report.warn_once(NOT_TRAINING % "this is a release build")
		trainer_wanted.emit()
	elif _mode_of(agent) == _Settings.ControlledBy.POLICY and _can_press(agent):
		var runner := _runner_for(agent)
		player = person if runner.error else runner
	if _player_of.get(agent) != player:
		_assign(agent, player)


func _runner_for(agent: _Agent) -> _Player:
	var path: String = agent.node.onnx_model_path
	path = path if path else _Settings.model_path
	var presses := agent.actuator.inputs != null
	var key := [presses, path, _Settings.samples, _Settings.spreads]
	if not _runners.has(key):
		_runners[key] = runner_script().new(path, presses, _episodes)
		_runners[key].failed.connect(_on_policy_failed)
		in_game.append(_runners[key])
		_note_moments()
	return _runners[key]


func _assign(agent: _Agent, player: _Player) -> void:
	if _player_of.has(agent):
		_player_of[agent].remove({agent: true})
	_player_of[agent] = player
	agent.forget_frames()
	# Under a trainer, an episode must not depend on who came and went before it.
	if player != person and _Settings.spreads and trainer == null:
		player.add_spread(agent, _runners.values())
	else:
		player.add(agent)
	if agent.present:
		agent.tell_of_player("human" if player == person else "model", _mode_of(agent))


func _note_moments() -> void:
	for runner: _Player in _runners.values():
		if runner.decides_at_end != decide_at_end:
			use_both_moments = true
			return
	use_both_moments = false


func _can_press(agent: _Agent) -> bool:
	var problem := _input_problem(agent)
	if problem:
		failed.emit("Agent %s %s" % [agent.path, problem])
	return problem.is_empty()


## Returns why the agent cannot press its input actions, as the end of a sentence about it.
func _input_problem(agent: _Agent) -> String:
	var inputs := agent.actuator.inputs
	if inputs == null or inputs.error:
		return "" if inputs == null else inputs.error
	for other in _episodes.agents:
		if other != agent and other.present and other.actuator.inputs != null:
			for action in inputs.names:
				if action in other.actuator.inputs.names:
					return SHARED_INPUT % [action, other.path]
	return ""


func _learns(agent: _Agent) -> bool:
	if _only_learner != null:
		return agent == _only_learner
	return _mode_of(agent) == _Settings.ControlledBy.TRAINER


func _mode_of(agent: _Agent) -> int:
	if agent.own_mode != _Settings.ControlledBy.SYNC:
		return agent.own_mode
	return _Settings.mode if trainer == null else _Settings.ControlledBy.TRAINER


func _on_control_changed(agent: _Agent) -> void:
	stale[agent] = true


func _on_policy_failed(agents: Array, message: String) -> void:
	for agent: _Agent in agents:
		_assign(agent, person)
	failed.emit(message)
