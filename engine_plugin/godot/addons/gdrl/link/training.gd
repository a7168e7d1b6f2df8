extends RefCounted
## Plays the learning agents in lock-step with a trainer.

const _Agent := preload("../core/agent.gd")
const _Connection := preload("connection.gd")
const _Episodes := preload("../core/episodes.gd")
const _Frames := preload("frames.gd")
const _GameState := preload("game_state.gd")
const _IdleTimer := preload("idle_timer.gd")
const _Learners := preload("learners.gd")
const _MessageTemplate := preload("message_template.gd")
const _MessageSender := preload("message_sender.gd")
const _Pauses := preload("../core/pauses.gd")
const _Profiler := preload("../core/profiler.gd")
const _Scenes := preload("../core/scenes.gd")
const _TickPacer := preload("../core/tick_pacer.gd")
const _Snapshots := preload("../core/snapshots.gd")
const _PolicyGroup := preload("policy_group.gd")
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

var connection: _Connection
var sender: _MessageSender
var learners: _Learners
## The value on the Sync node, which holds unless the trainer overrides it.
var scene_action_repeat := 8
## Whether the game has called quit(), and has yet to start afresh.
var has_quit := false

var _welcome: Dictionary
var _same_step: bool
var _episodes: _Episodes
var _scenes: _Scenes
var _pacer: _TickPacer
var _idle: _IdleTimer
var _action_repeat := 0
var _next_decision := 0
## True until the first episodes have been acted in or replaced.
var _first_episodes_unused := true
## The answer to the trainer's last message, from the end of its step until it can be sent.
var _batches := []
## Those whose episodes begin before that answer is sent.
var _beginning: Array[_Agent] = []
## The reset message that is being answered, if it is one.
var _pending_reset := {}
## Whether the scene was loaded anew for that reset.
var _has_reloaded := false
## Under next-step autoreset, a reload comes one step after the endings.
var _is_reload_due := false
var _was_paused := false
var _has_warned_of_reset := false
var _options := {}
var _act_template: _MessageTemplate
## Only under `gdrl bench`.
var _profiler: _Profiler
## The id of the agent whose scores the trainer sends, or -1.
var _inspected := -1


func _init(
	link: _Connection, welcome: Dictionary, episodes: _Episodes, scenes: _Scenes, pacer: _TickPacer
) -> void:
	connection = link
	connection.spin_usec = welcome.get("spin_usec", 0)
	_welcome = welcome
	_same_step = welcome.autoreset == "same_step"
	_episodes = episodes
	_scenes = scenes
	_pacer = pacer
	_idle = _IdleTimer.new(link, welcome, pacer)
	sender = _MessageSender.new(link)
	learners = _Learners.new(welcome, episodes, sender)


func has_started() -> bool:
	return _action_repeat > 0


## Ends all episodes, for a game that has called quit(). False if it cannot start afresh.
func end_by_quit() -> bool:
	if not has_started() or not _scenes.can_reload():
		return false
	has_quit = true
	for agent: _Agent in _episodes.agents.duplicate():
		agent.end(false)
	return true


## Call this as a tick begins, if [method advance] is called as it ends.
func note_pause() -> void:
	_was_paused = learners.are_all_paused()


## Call this at each tick. At a decision it waits for the trainer, so game time stands still.
func advance() -> void:
	if learners.demonstrate:
		learners.poll_persons()
	if _was_paused:
		_next_decision += 1
	if (_Agent.may_be_paused or _was_paused) and _wait_for_pause():
		return
	if _Agent.tick < _next_decision:
		for group in learners.groups:
			group.close_tick()
	elif _action_repeat == 0:
		if _start():
			_serve()
	elif _profiler:
		_profiler.begin("addon")
		if _answer():
			_serve()
		_profiler.end()
	elif _answer():
		_serve()


## Handles the trainer's messages until game time is to move on.
func _serve() -> void:
	while connection.is_open():
		if _profiler:
			_profiler.begin(_Profiler.WAITING)
		var body := _pacer.wait_for(connection)
		if _profiler:
			_profiler.end()
		if _handle_message(body):
			return


## Begins the first episodes and sends the spec. Spaces are read only then, since get_obs() may need
## what on_episode_begin() sets up.
func _start() -> bool:
	if learners.newcomers.is_empty():
		if _idle.tick():
			sender.fail(NO_AGENTS)
		return false
	_idle.restart()
	var chosen: Variant = _welcome.get("action_repeat")
	_action_repeat = maxi(1, scene_action_repeat) if chosen == null else chosen
	_episodes.reseed(_welcome.seed)
	_episodes.seed_globals()
	sender.origin = _episodes.origin()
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
	}
	sender.send_spec(spec)
	if OS.has_environment(_Profiler.FILE_VARIABLE):
		_profiler = _Profiler.new(_scenes)
	return true


## Handles one message from the trainer. Returns true once game time is to move on.
func _handle_message(body: PackedByteArray) -> bool:
	if not body:
		return false
	var fields := _act_template.extract(body) if _act_template else ([] as Array[PackedByteArray])
	if fields:
		_act(fields, null)
		return true
	var message := connection.decode(body)
	if message.has("params"):
		_welcome.params = message.params
		_episodes.params = _welcome.params.merged(_options, true)
		_first_episodes_unused = false
	match message.get("type"):
		"act":
			for group_fields: Array in message.actions:
				fields.append_array(group_fields)
			_act_template = (
				null
				if message.has("ids") or message.has("params")
				else connection.template_of(body)
			)
			_act(fields, message.get("ids"))
			return true
		"reset":
			_reset(message)
			return not _answer()
		"save":
			var pending_decisions := learners.groups.map(
				func(group: _PolicyGroup) -> Array: return group.pending_decisions()
			)
			sender.send_state(
				_Snapshots.save(_episodes, [pending_decisions, learners.step, _options])
			)
		"scores":
			if _Agent.probe != null and _Agent.probe.agent.id == message.agent:
				var are_logits := message.has("logits")
				_Agent.probe.note_scores(message["logits" if are_logits else "values"], are_logits)
		"render":
			sender.send_frame(_Frames.draw())
		"load":
			_load(message.state)
		"close":
			if _profiler:
				_profiler.save()
			connection.close("training is over")
		"error":
			connection.close(message.message)
		var type:
			sender.fail(
				'This addon does not know the message "%s".\nRun: gdrl addon install' % [type]
			)
	return false


func _act(fields: Array[PackedByteArray], only: Variant) -> void:
	learners.step += 1
	_first_episodes_unused = false
	_next_decision = _Agent.tick + _action_repeat
	if not learners.act(fields, only):
		sender.fail("The trainer sent actions of the wrong size.")


func _reset(message: Dictionary) -> void:
	var new_seed: Variant = message.get("seed")
	_options = message.get("options", {})
	_pending_reset = message
	learners.stop_postponing()
	_batches = learners.empty_batches()
	_next_decision = _Agent.tick
	var is_new_seed: bool = new_seed not in [null, _welcome.seed] or message.has("origin")
	var reloads := _Agent.reloads_on_reset or has_quit or _needs_seeded_scene(message, is_new_seed)
	_has_reloaded = reloads
	if reloads and not _unload():
		return
	var self_resetting := _episodes.agents.filter(_resets_itself)
	if is_new_seed or _options or self_resetting or reloads:
		_first_episodes_unused = false
	if not _first_episodes_unused:
		_episodes.params = _welcome.params.merged(_options, true)
		if message.has("origin"):
			_episodes.restore_origin(message.origin)
		elif new_seed != null:
			_episodes.reseed(new_seed)
		_episodes.seed_globals()
		sender.origin = _episodes.origin()
		for agent in _episodes.agents:
			agent.release_inputs()
		_wait_for_release()
	if reloads:
		_scenes.load_anew()
	for agent: _Agent in self_resetting:
		agent.state = _Agent.State.NEW
		agent.node.params = _episodes.with_defaults(_episodes.params)
		agent.node.needs_reset = true
		_next_decision = _Agent.tick + SELF_RESET_TICKS


## Whether only a new scene can give this reset its seed: the game has no reset code, and it either
## reloads itself or has not been played yet.
func _needs_seeded_scene(message: Dictionary, is_new_seed: bool) -> bool:
	if not _scenes.can_reload() or _episodes.agents.any(_has_reset_code):
		return false
	if _first_episodes_unused:
		return is_new_seed
	return _scenes.was_replaced and (message.get("seed") != null or message.has("origin"))


func _has_reset_code(agent: _Agent) -> bool:
	return agent.legacy.enabled or not agent.legacy.possible


func _resets_itself(agent: _Agent) -> bool:
	return agent.present and agent.legacy.enabled


func _load(state: PackedByteArray) -> void:
	var extra: Variant = _Snapshots.restore(_episodes, state)
	if extra != null:
		for index in learners.groups.size():
			learners.groups[index].restore_pending_decisions(extra[0][index])
		learners.step = extra[1]
		_options = extra[2]
		_first_episodes_unused = false
	sender.send_state(null if extra == null else PackedByteArray())


## Answers the trainer's last message. Returns false if more ticks must pass first, as for a scene
## that loads, an agent that has yet to be replaced, or a pause.
func _answer() -> bool:
	if _batches.is_empty():
		_batches = learners.empty_batches()
		_close_step(learners.collect_rewards())
	if _Agent.tick < _next_decision or not _scenes.is_playing():
		return false
	if learners.await_replacement() and not _idle.tick():
		if has_quit and _unload():
			_scenes.load_anew()
		return false
	if _pending_reset:
		_finish_reset()
	elif _beginning or learners.have_changed():
		learners.begin_episodes(_beginning)
		_beginning = []
	if _Agent.may_be_paused and _wait_for_pause():
		return false
	if _profiler:
		_profiler.begin("sensors")
	var has_observed := learners.observe(_batches)
	if _profiler:
		_profiler.end()
	if not has_observed:
		# This sends the script error that cut it short, unless the cause has been sent already.
		sender.fail("The agents could not be observed.")
	elif learners.withdraw_after_endings(_batches):
		_close_step([])
		return _answer()
	else:
		_send_batches()
	return true


## Reports the endings. [param waiting] have had theirs reported in an earlier step.
func _close_step(waiting: Array[_Agent]) -> void:
	var reloads := _is_reload_due
	if (has_quit or (_Agent.reloads_on_reset and learners.is_round_over())) and not reloads:
		learners.truncate_all()
		reloads = _same_step
		_is_reload_due = not _same_step
	var before_reload := _is_reload_due and not reloads
	_beginning = waiting + learners.report_endings(_same_step, _batches, before_reload)
	if before_reload:
		_beginning = []
	if reloads:
		if _unload():
			_scenes.load_anew()
	elif _VirtualDevice.is_used and _beginning.size() == _episodes.agents.size():
		_wait_for_release()


func _unload() -> bool:
	if not _scenes.can_reload():
		sender.fail("Sync.reload_on_reset needs a current scene that was loaded from a file.")
		return false
	_is_reload_due = false
	has_quit = false
	learners.keep_ids_over_reload()
	_scenes.unload()
	return true


## Lets the tick pass in which the last episode's actions count as just released.
func _wait_for_release() -> void:
	if _VirtualDevice.released_at == Engine.get_physics_frames() and _scenes.is_playing():
		_next_decision = _Agent.tick + 1
		_episodes.clock.restart(_next_decision)


## Returns whether all learners are paused. Such ticks are no part of a step.
func _wait_for_pause() -> bool:
	_was_paused = learners.are_all_paused()
	if _was_paused and _idle.tick():
		sender.fail(PAUSED % [_IdleTimer.LIMIT, _Pauses.cause_for(learners.all()[0])])
	return _was_paused


func _warn_if_reset_was_ignored() -> void:
	for agent in _episodes.agents:
		if _resets_itself(agent) and agent.legacy.needs_reset and not agent.legacy.was_read:
			_has_warned_of_reset = true
			connection.send({"type": "warning", "message": agent.legacy.NEVER_READ % agent.path})
			return


func _finish_reset() -> void:
	var beginning: Array[_Agent] = []
	if not _has_warned_of_reset:
		_warn_if_reset_was_ignored()
	if not _first_episodes_unused:
		learners.forget_episodes()
		# Also those who do not learn, since they are part of what the learners meet.
		for agent in _episodes.agents:
			agent.stats = {}
			agent.requested = false
			# After a reload, those who do not learn have begun by themselves.
			var has_begun := _has_reloaded and not agent.keeps_stats
			if agent not in learners.newcomers and not has_begun:
				beginning.append(agent)
		_episodes.clock.restart(_Agent.tick)
	_first_episodes_unused = false
	learners.step = 0
	learners.begin_episodes(beginning)
	for agent in _episodes.agents:
		if agent.id in _pending_reset.get("resting", []):
			agent.rest()
	_pending_reset = {}
	if OS.has_environment(_GameState.FILE_VARIABLE):
		_GameState.save(_scenes.sandbox)


func _send_batches() -> void:
	var batches := _batches
	_batches = []
	if learners.is_anyone_there():
		_idle.restart()
	elif _idle.tick(_action_repeat) and not learners.have_fixed_ids:
		sender.fail(ALL_GONE % _IdleTimer.LIMIT)
	if _Agent.probe != null or _inspected >= 0:
		_ask_for_scores()
	sender.send_step(batches, learners.step)


func _ask_for_scores() -> void:
	var id: int = _Agent.probe.agent.id if _Agent.probe != null else -1
	if id != _inspected and _welcome.get("sends_scores", false):
		_inspected = id
		connection.send({"type": "inspect", "agent": id if id >= 0 else null})
