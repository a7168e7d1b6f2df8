extends "../trials/scripted_agent.gd"
## Plays the rollouts of `gdrl playtest`: a fresh start, a known route, and moves that are watched.
##
## A rollout is one step of this agent. All that it finds goes to a journal.

const _Census := preload("census.gd")
const _Errors := preload("errors.gd")
const _Frames := preload("../frames.gd")
const _Journal := preload("journal.gd")
const _OwnAgents := preload("own_agents.gd")
const _Rules := preload("rules.gd")
const _Screen := preload("screen.gd")
const _Settings := preload("../../runtime/settings.gd")
const _TickTimer := preload("tick_timer.gd")
const _Watcher := preload("watcher.gd")

const HEARTBEAT_MSEC := 200
## The most ticks that pass without a look at the clock.
const LONGEST_SKIP := 30
## During play, `any_click` clicks only if it is a multiple of this.
const CLICK_ODDS := 8
const CLIP_WIDTH := 480
## A rollout that ends with this many more nodes than it began with gets a census.
const GROWTH := 8
## Since the end of a round takes its nodes along, there is also one at this many more, and again
## at each fourfold of that.
const EARLY_GROWTH := 16
## One that takes a census all along ends early at this many more, once it has taken that many.
const MOST_GROWTH := 3000
const LEAST_CENSUSES := 5

var _journal := _Journal.new()
var _errors := _Errors.new(_journal)
var _request := {}
var _own: _OwnAgents
var _first_orphans := 0
var _census_due := EARLY_GROWTH
var _heartbeat_due := 0
var _has_round_ended := false

var _move := {}
var _next_move := 0
var _move_ends_at := 0
var _taps_end_at := -1

## These are null until the watched part begins. The last two may stay so.
var _watcher: _Watcher
var _timer: _TickTimer
var _rules: _Rules
var _guide: RefCounted


func _init() -> void:
	super()
	name = "Playtester"
	policy_name = "playtest"
	_Settings.always_start_afresh()
	OS.add_logger(_errors)


func _ready() -> void:
	super()
	_session.players.train_only(_gdrl)
	_session.scenes.unloading.connect(_errors.end_launch)
	_session.closing.connect(OS.remove_logger.bind(_errors))
	if _session.is_training():
		_session.players.trainer.sender.ignore_script_errors()


func on_episode_begin() -> void:
	_request = JSON.parse_string(params.get("rollout", "{}"))
	request_decision()


func set_action(_action: Dictionary) -> void:
	if _request.is_empty():
		return
	_journal.open(_request.journal)
	_errors.begin_rollout()
	_own = _OwnAgents.new(_session.episodes)
	_first_orphans = _Census.orphans()
	_census_due = EARLY_GROWTH
	_has_round_ended = false
	_move = {}
	_next_move = 0
	_move_ends_at = 0
	_taps_end_at = -1
	# An agent that waits for a decision does not count as paused.
	request_decision()
	_on_tick()


func _on_tick() -> void:
	if not _journal.is_open():
		return
	var tick := _journal.tick()
	var step := int(_request.step)
	var is_step := tick % step == 0
	var has_agents := _session.episodes.agents.size() > 1
	if has_agents and tick > 0:
		_follow_rounds()
	if tick >= _request.watch_from and (is_step or _rules != null):
		_watch(tick, is_step)
	var cause := _cause_to_stop(tick)
	if cause:
		_finish(cause)
		return
	if tick == _taps_end_at:
		_release(_move.tap)
	if tick >= _move_ends_at:
		_begin_move(tick)
	if _move.has("look"):
		_VirtualDevice.move_mouse(Vector2(_move.look[0], _move.look[1]))
	if is_step and _move.get("act"):
		_own.act(_move.act)
	if Time.get_ticks_msec() >= _heartbeat_due:
		_heartbeat_due = Time.get_ticks_msec() + HEARTBEAT_MSEC
		_session.players.trainer.sender.send_heartbeat()
	if not (has_agents or _move.has("look") or _rules != null or _taps_end_at > tick):
		var next_watch := maxi(_request.watch_from, tick - tick % step + step)
		_session.tick.skip(mini(mini(_move_ends_at, next_watch) - tick - 1, LONGEST_SKIP))


func _cause_to_stop(tick: int) -> String:
	if done:
		return "quit"
	var is_lost := _watcher != null and (_watcher.has_round_ended or _watcher.has_escaped)
	if _has_round_ended or (is_lost and _request.stops_early):
		return "round"
	if (
		_request.census_ticks
		and tick >= _request.watch_from + LEAST_CENSUSES * _request.census_ticks
	):
		if _watcher.growth() > MOST_GROWTH:
			return "nodes"
	return "time" if tick >= _move_ends_at and _next_move == _request.moves.size() else ""


## Where the game's Sync has an episode end in a reload, a fresh start is all that can follow.
func _follow_rounds() -> void:
	var sync: Variant = _session.sync
	if is_instance_valid(sync) and sync != _sync and sync.reload_on_reset:
		_has_round_ended = _own.all().any(func(agent: _Agent) -> bool: return agent.is_done())


func _watch(tick: int, is_step: bool) -> void:
	var began := Time.get_ticks_usec()
	_errors.set_muted(true)
	if _watcher == null:
		_watcher = _Watcher.new(get_tree(), _request, _journal, _first_orphans)
		_rules = _Rules.new(get_tree(), _request.rules, _journal) if _request.rules else null
	if is_step:
		var agents := _own.all() if _session.episodes.agents.size() > 1 else ([] as Array[_Agent])
		_watcher.sample(agents[0].node if agents else null)
		if _request.census_ticks > 0 and tick % int(_request.census_ticks) == 0:
			_watcher.take_census()
		elif _request.census_ticks == 0 and _watcher.growth() >= _census_due:
			_census_due = 4 * _watcher.growth()
			_watcher.take_census()
		if _request.has("clip") and tick >= _request.clip.from:
			_save_frame("%s/%09d.jpg" % [_request.clip.folder, tick])
	if _rules != null:
		_rules.check()
	_errors.set_muted(false)
	if _timer == null:
		_timer = _TickTimer.new(get_tree(), _journal)
		_session.tick.frame_began.connect(_timer.on_frame_began)
	else:
		_timer.discount_since(began)


func _begin_move(tick: int) -> void:
	var held: Array = _move.get("hold", [])
	_move = _request.moves[_next_move]
	if _move.has("guide") or _move.has("any_click"):
		var chosen := _choices_for(_move)
		if chosen:
			_journal.write("move", [_next_move, chosen])
			_move.merge(chosen)
	_next_move += 1
	_move_ends_at = tick + int(_move.ticks)
	_taps_end_at = tick + 1 if _move.has("tap") else -1
	_release(held.filter(func(input: String) -> bool: return input not in _move.get("hold", [])))
	if _move.has("pointer"):
		_VirtualDevice.point_at(Vector2(_move.pointer[0], _move.pointer[1]))
	for input: String in _move.get("hold", []) + _move.get("tap", []):
		_VirtualDevice.set_strength(input, 1.0)
	if _move.has("click") and not _Screen.click(_move.click):
		_journal.write("missed", _move.click)


## Returns the rest of a move that leaves its inputs to the policy, or its button to chance.
func _choices_for(move: Dictionary) -> Dictionary:
	var began := Time.get_ticks_usec()
	var chosen := {}
	var number := int(move.get("any_click", -1))
	if move.has("guide"):
		if _guide == null:
			var script: Script = load(get_script().resource_path.get_base_dir() + "/guide.gd")
			_guide = script.new(get_tree(), move.guide, _own)
		_errors.set_muted(true)
		chosen = _guide.choose()
		_errors.set_muted(false)
	var player := _watcher.player
	var is_in_play: bool = is_instance_valid(player) and player.can_process() and player.visible
	if number >= 0 and (not is_in_play or number % CLICK_ODDS == 0):
		@warning_ignore("integer_division")
		var path := _watcher.screen.button_at(number / CLICK_ODDS)
		if path:
			chosen["click"] = path
	_timer.discount_since(began)
	return chosen


func _release(inputs: Array) -> void:
	for input: String in inputs:
		_VirtualDevice.set_strength(input, 0.0)


func _save_frame(path: String) -> void:
	var image := _Frames.draw()
	var scale := minf(1.0, float(CLIP_WIDTH) / maxi(image.get_width(), image.get_height()))
	image.resize(roundi(image.get_width() * scale), roundi(image.get_height() * scale))
	image.save_jpg(path, 0.9)


func _finish(cause: String) -> void:
	_errors.set_muted(true)
	if _watcher != null and _watcher.growth() >= GROWTH:
		_watcher.take_census()
	if _watcher != null and _request.surveys_end and cause == "time":
		_watcher.survey()
	if _request.census_ticks:
		_journal.write("orphans", _Census.kind_of_orphans())
	if _request.describes:
		var scenes := Array(_Sandbox.current.scripts.files).filter(_is_scene)
		var more := {"scenes": scenes, "agents": _own.describe(), "step": _Settings.action_repeat}
		_journal.write("project", _describe_project().merged(more))
	_errors.set_muted(false)
	_journal.write("end", [cause, _Census.orphans()])
	_journal.close()
	_request = {}
	_watcher = null
	_timer = null
	_rules = null
	_guide = null
	_session.players.trainer.end_step()


func _is_scene(path: String) -> bool:
	return path.get_extension() in ["tscn", "scn"] and not path.begins_with("res://addons/")
