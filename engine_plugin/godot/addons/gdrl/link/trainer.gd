extends "../runtime/player.gd"
## Plays the learning agents as a trainer says. Game time stands still while it decides.

const _Clock := preload("../runtime/clock.gd")
const _Connection := preload("connection.gd")
const _Episodes := preload("../runtime/episodes.gd")
const _Frames := preload("frames.gd")
const _IdleTimer := preload("idle_timer.gd")
const _Learners := preload("learners.gd")
const _MessageSender := preload("message_sender.gd")
const _MessageTemplate := preload("message_template.gd")
const _Pauses := preload("../runtime/pauses.gd")
const _Profiler := preload("profiler.gd")
const _Resets := preload("resets.gd")
const _RunAhead := preload("run_ahead.gd")
const _Scenes := preload("../runtime/scenes.gd")
const _Settings := preload("../runtime/settings.gd")
const _Snapshots := preload("snapshots.gd")
const _TickPacer := preload("../sandbox/tick_pacer.gd")
const _VirtualDevice := preload("../input/virtual_device.gd")

## How long a game takes to reset itself: one tick to see needs_reset, and one for physics to follow
## what that has moved.
const SELF_RESET_TICKS := 2
const NO_AGENTS := (
	"The scene has a Sync node but no agents.\nAdd an AIController2D or AIController3D. "
	+ "If the game opens on a menu, name the scene to train in with --scene."
)
const ALL_GONE := (
	"All agents have left the game, and none has come back in %d s of game time.\n"
	+ "Turn on Sync.reload_on_reset, so that each episode begins by loading the scene anew."
)
const PAUSED := (
	"The game has been paused for %d s of game time, so no agent can decide: %s.\n"
	+ "If this is a game-over screen, call end_episode() and turn on Sync.reload_on_reset. "
	+ "To decide during a pause, set the controller's Process Mode to Always."
)

var sender: _MessageSender
var learners: _Learners
## Whether the game has called quit(), and has yet to start afresh.
var has_quit := false

var _connection: _Connection
var _welcome: Dictionary
var _same_step: bool
var _episodes: _Episodes
var _scenes: _Scenes
var _pacer: _TickPacer
var _idle: _IdleTimer
var _resets: _Resets
var _ahead := _RunAhead.new()
## Is 0 until the first episodes have begun.
var _action_repeat := 0
var _next_decision := 0
## The answer to the trainer's last message, from the end of its step until it is sent.
var _batches := []
## Those whose episodes begin before that answer is sent.
var _beginning: Array[_Agent] = []
## The trainer's actions, and the ids that they are for unless they are for all.
var _actions: Array[PackedByteArray] = []
var _acting: Variant
## Under next-step autoreset, a reload comes one step after the endings.
var _is_reload_due := false
var _was_paused := false
var _act_template: _MessageTemplate
## Only under `gdrl bench`.
var _profiler: _Profiler
## The id of the agent whose scores the trainer sends, or -1.
var _inspected := -1


func _init(
	connection: _Connection,
	welcome: Dictionary,
	episodes: _Episodes,
	scenes: _Scenes,
	pacer: _TickPacer
) -> void:
	_connection = connection
	_welcome = welcome
	_same_step = welcome.autoreset == "same_step"
	_episodes = episodes
	_scenes = scenes
	_pacer = pacer
	_idle = _IdleTimer.new(connection, welcome, pacer)
	connection.set_spin(welcome.get("spin_usec", 0))
	sender = _MessageSender.new(connection)
	learners = _Learners.new(welcome, episodes, sender)
	_resets = _Resets.new(welcome, episodes, scenes, learners, sender)


func add(agent: _Agent) -> void:
	learners.add(agent)


func remove(leavers: Dictionary) -> void:
	learners.remove(leavers)


func has_started() -> bool:
	return _action_repeat > 0


## Ends all episodes, for a game that has called quit(). False if it cannot start afresh.
func end_by_quit() -> bool:
	if has_started() and _scenes.can_reload():
		has_quit = true
		_episodes.end_all(false)
	return has_quit


## Answers the trainer in this tick, however many the step has left.
func end_step() -> void:
	_next_decision = 0


func note_pauses() -> void:
	_was_paused = learners.are_all_paused()


func begin_turn() -> bool:
	if _connection.error:
		_quit()
		return false
	if learners.demonstrate:
		learners.poll_persons()
	if _was_paused:
		_next_decision += 1
	if (_Pauses.may_be_paused or _was_paused) and _wait_for_pause():
		return false
	if _Clock.tick < _next_decision:
		for group in learners.groups:
			if group.endings.agents:
				group.close_tick()
		return false
	if _profiler:
		_profiler.begin("addon")
	return true


func collect_rewards() -> _Phase:
	_batches = learners.empty_batches()
	_beginning = learners.collect_rewards()
	return _Phase.CLOSE_EPISODES


func close_episodes() -> _Phase:
	var reloads := _is_reload_due
	if (has_quit or (_Settings.reloads_on_reset and learners.is_round_over())) and not reloads:
		learners.truncate_all()
		reloads = _same_step
		_is_reload_due = not _same_step
	var before_reload := _is_reload_due and not reloads
	_beginning.append_array(learners.report_endings(_same_step, _batches, before_reload))
	if before_reload:
		_beginning = []
	if reloads:
		return _reload()
	if _VirtualDevice.is_used and _beginning.size() == _episodes.agents.size():
		_wait_for_release()
	return _Phase.BEGIN_EPISODES


## Waits for a scene that loads, for an agent that has yet to be replaced, and for a pause to end.
func begin_episodes() -> _Phase:
	if _action_repeat == 0:
		return _Phase.DECIDE if _start() else _Phase.BEGIN_EPISODES
	if _resets.stage == _Resets.Stage.ASKED:
		if _resets.seed_episodes():
			_wait_for_release()
		if _resets.ask_game():
			_next_decision = _Clock.tick + SELF_RESET_TICKS
	if _Clock.tick < _next_decision or not _scenes.is_playing():
		return _Phase.BEGIN_EPISODES
	if learners.await_replacement() and not _idle.tick():
		return _reload() if has_quit else _Phase.BEGIN_EPISODES
	if _resets.stage == _Resets.Stage.SEEDED:
		_resets.finish()
	elif _beginning or learners.have_changed():
		learners.begin_episodes(_beginning)
	_beginning = []
	return _Phase.BEGIN_EPISODES if _Pauses.may_be_paused and _wait_for_pause() else _Phase.OBSERVE


## An episode that ends while the agents observe still ends in this step.
func observe() -> _Phase:
	if _profiler:
		_profiler.begin("sensors")
	var has_observed := learners.observe(_batches)
	if _profiler:
		_profiler.end()
	if not has_observed:
		# This sends the script error that cut it short, unless the cause has been sent already.
		sender.fail("The agents could not be observed.")
	elif learners.withdraw_after_endings(_batches):
		return _Phase.CLOSE_EPISODES
	else:
		_note_who_is_there()
		if _ahead.steps_left > 0 and _play_ahead():
			return _Phase.ACT
		_send_batches()
	return _Phase.DECIDE


## Answers the trainer's messages until it sends actions or a reset.
func decide() -> _Phase:
	var next := _Phase.DECIDE
	while next == _Phase.DECIDE and not _connection.error:
		if _profiler:
			_profiler.begin(_Profiler.WAITING)
		var body := _idle.wait_for_message()
		if _profiler:
			_profiler.end()
		if body:
			next = _handle_message(body)
	return next


func act() -> _Phase:
	_resets.use_episodes()
	_next_decision = _Clock.tick + _action_repeat
	if not learners.act(_actions, _acting):
		sender.fail("The trainer sent actions of the wrong size.")
	return _Phase.COLLECT_REWARDS


func end_turn() -> void:
	if _profiler:
		_profiler.end()
	if _connection.error:
		_quit()


## Begins the first episodes and sends the spec. Spaces are read only then, since get_obs() may need
## what on_episode_begin() sets up.
func _start() -> bool:
	if learners.newcomers.is_empty():
		if _idle.tick():
			sender.fail(NO_AGENTS)
		return false
	_idle.restart()
	var chosen: Variant = _welcome.get("action_repeat")
	_action_repeat = maxi(1, _Settings.action_repeat) if chosen == null else chosen
	_episodes.reseed(_welcome.seed)
	_episodes.seed_globals()
	sender.note_origin(_episodes.origin())
	learners.begin_episodes([])
	var spec := {
		"type": "spec",
		"tick_rate": _pacer.tick_rate(),
		"action_repeat": _action_repeat,
		"autoreset": _welcome.autoreset,
		"policies": learners.describe_policies(),
		"takes_scene": true,
		"takes_user_data": true,
		"renders": true,
		"takes_reaction_delays": true,
		"runs_ahead": true,
	}
	sender.send_spec(spec)
	if OS.has_environment(_Profiler.FILE_VARIABLE):
		_profiler = _Profiler.new(_scenes)
		_profiler.begin("addon")
	return true


## Returns the phase that follows from the message.
func _handle_message(body: PackedByteArray) -> _Phase:
	_actions = _act_template.extract(body) if _act_template else ([] as Array[PackedByteArray])
	if _actions:
		return _Phase.ACT
	var message := _connection.decode(body)
	if message.has("params"):
		_resets.set_params(message.params)
	match message.get("type"):
		"act":
			for group_fields: Array in message.actions:
				_actions.append_array(group_fields)
			_acting = message.get("ids")
			_act_template = _connection.template_of(body) if message.size() == 2 else null
			if message.has("ahead"):
				var problem := _ahead.begin(message.ahead, learners.groups)
				if problem:
					sender.fail("The game cannot run ahead, since %s." % problem)
			return _Phase.ACT
		"reset":
			_batches = learners.empty_batches()
			_next_decision = _Clock.tick
			return _reload() if _resets.begin(message, has_quit) else _Phase.BEGIN_EPISODES
		"save":
			sender.send_state(_Snapshots.save(_episodes, learners.save() + [_resets.options]))
		"load":
			_load(message.state)
		"scores":
			if _Agent.watched != null and _Agent.watched.id == message.agent:
				var are_logits := message.has("logits")
				_Agent.watched.scored.emit(
					message["logits" if are_logits else "values"], are_logits
				)
		"render":
			sender.send_frame(_Frames.draw())
		"close":
			if _profiler:
				_profiler.save()
			_connection.close("training is over")
		"error":
			_connection.close(message.message)
		var type:
			sender.fail(
				'This addon does not know the message "%s".\nRun: gdrl addon install' % [type]
			)
	return _Phase.DECIDE


func _load(state: PackedByteArray) -> void:
	var extra: Variant = _Snapshots.restore(_episodes, state)
	if extra != null:
		learners.restore(extra[0], extra[1])
		_resets.restore(extra[2])
	sender.send_state(null if extra == null else PackedByteArray())


## Returns the phase in which the scene is loaded anew, if it can be.
func _reload() -> _Phase:
	if not _scenes.can_reload():
		sender.fail("Sync.reload_on_reset needs a current scene that was loaded from a file.")
		return _Phase.DECIDE
	_is_reload_due = false
	has_quit = false
	learners.keep_ids_over_reload()
	return _Phase.RELOAD


## Lets the tick pass in which the last episode's actions count as just released.
func _wait_for_release() -> void:
	if _VirtualDevice.released_at == Engine.get_physics_frames() and _scenes.is_playing():
		_next_decision = _Clock.tick + 1
		_episodes.clock.restart(_next_decision)


## Returns whether all learners are paused. Such ticks are no part of a step.
func _wait_for_pause() -> bool:
	_was_paused = learners.are_all_paused()
	if _was_paused and _idle.tick():
		sender.fail(PAUSED % [_IdleTimer.LIMIT, _Pauses.cause_for(learners.all()[0])])
	return _was_paused


## Takes this step's actions from the block, if that has them. A message ends the block early.
func _play_ahead() -> bool:
	if _connection.has_input() or not _ahead.choose(_batches[0]):
		return false
	_actions = _batches[0].actions
	_acting = null
	_ahead.keep(_batches[0], sender.take_changes())
	_idle.keep_alive()
	return true


func _note_who_is_there() -> void:
	if learners.is_anyone_there():
		_idle.restart()
	elif _idle.tick(_action_repeat) and not learners.have_fixed_ids:
		sender.fail(ALL_GONE % _IdleTimer.LIMIT)


func _send_batches() -> void:
	var watched: int = _Agent.watched.id if _Agent.watched != null else -1
	if watched != _inspected and _welcome.get("sends_scores", false):
		_inspected = watched
		_connection.send({"type": "inspect", "agent": watched if watched >= 0 else null})
	sender.send_step(_batches, learners.step, _ahead.finish())


func _quit() -> void:
	print("gdrl: " + _connection.error)
	_scenes.quit(1 if sender.failed else 0)
