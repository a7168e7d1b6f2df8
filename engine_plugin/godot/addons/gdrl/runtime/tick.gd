extends RefCounted
## All that the addon does in one physics tick, in order. Start reading at [method _run].
##
## Its state is the stage of the scene, and the phase that the trainer's step has come to.

## A physics frame begins, whether or not a scene is ready to play.
signal frame_began
## The scene is ready, and time has not been counted yet. A listener may start the game again.
signal starting
## The episodes that end in this tick have ended, and none has begun.
signal episodes_ended

const _Clock := preload("clock.gd")
const _Episodes := preload("episodes.gd")
const _Moments := preload("moments.gd")
const _Pauses := preload("pauses.gd")
const _Player := preload("player.gd")
const _Players := preload("players.gd")
const _Roster := preload("roster.gd")
const _Scenes := preload("scenes.gd")
const _Settings := preload("settings.gd")
const _Phase := _Player._Phase

var _episodes: _Episodes
var _roster: _Roster
var _scenes: _Scenes
var _players: _Players
var _moments: _Moments
var _pauses: _Pauses
## A trainer's step may wait in a phase for several ticks, as while a scene loads.
var _trainer_phase := _Phase.BEGIN_EPISODES
## The players in the game that have begun their turn, and have yet to observe.
var _observing: Array[_Player] = []
var _ticks_to_skip := 0


func _init(
	episodes: _Episodes, roster: _Roster, scenes: _Scenes, players: _Players, moments: _Moments
) -> void:
	_episodes = episodes
	_roster = roster
	_scenes = scenes
	_players = players
	_moments = moments
	_pauses = _Pauses.new(episodes)


## Lets that many ticks pass with no work, unless an agent arrives. They count for no episode.
func skip(ticks: int) -> void:
	_ticks_to_skip = ticks


## The only entry. Agents decide as a tick begins, after the contacts of the last physics step.
## With input actions they decide as it ends, since Godot reports a press only in the next tick.
func on_physics_frame() -> void:
	frame_began.emit()
	if _ticks_to_skip > 0:
		_ticks_to_skip = 0 if _roster.arrivals else _ticks_to_skip - 1
		if not _roster.arrivals:
			return
	if _scenes.stage == _Scenes.Stage.LOADED:
		_scenes.start_warm_up()
		_players.choose_moment(_episodes.agents)
		_moments.prepare()
		return
	if _follows_the_nodes() and _Pauses.are_possible():
		_pauses.begin_tick()
		if _players.trainer != null:
			_players.trainer.note_pauses()
	if _players.decide_at_end:
		_play_at_other_moment()
		_moments.call_at_end(_run)
	else:
		_moments.call_at_start(_run)
		if _players.use_both_moments:
			_moments.call_at_end(_play_at_other_moment)


func _run() -> void:
	if _scenes.stage != _Scenes.Stage.PLAYING and not _scenes.finish_warm_up():
		return
	starting.emit()
	if _scenes.stage != _Scenes.Stage.PLAYING:
		return
	var trainer := _players.trainer

	# Count time, and see who is there.
	_episodes.clock.count_tick(trainer == null)
	var have_all_left := not _roster.absent.is_empty() and _remove_leavers()
	if _roster.arrivals:
		_assign_arrivals()
	if _Pauses.are_possible():
		_pauses.discount_tick()
		if not _follows_the_nodes():
			_pauses.begin_tick()

	# End episodes. With no trainer to tell first, a reload follows at once.
	_episodes.end_due_episodes()
	episodes_ended.emit()
	if trainer == null and _Settings.reloads_on_reset and _scenes.can_reload():
		if have_all_left or _episodes.has_endings():
			_episodes.end_all(true)
			_scenes.reload()
			return

	# All begin their episodes before anyone observes, since agents may share an arena.
	if _players.stale:
		_players.follow_changes()
	_observing.clear()
	for player in _players.in_game:
		if player.begin_turn():
			_advance(player, _Phase.COLLECT_REWARDS, _Phase.OBSERVE)
			_observing.append(player)
	if trainer != null and trainer.begin_turn():
		_trainer_phase = _advance(trainer, _trainer_phase, _Phase.COLLECT_REWARDS)
		trainer.end_turn()
	if _observing:
		_play_in_game(_players.decide_at_end)
	_players.continue_actions(_players.decide_at_end)


## Takes a player through the phases of a step, until it reaches [param last] or has to wait.
## Returns the phase that it is in then.
func _advance(player: _Player, phase: _Phase, last: _Phase) -> _Phase:
	var next := _play(player, phase)
	while next != phase and next != last:
		phase = next
		next = _play(player, phase)
	return next


## Returns the phase that follows.
func _play(player: _Player, phase: _Phase) -> _Phase:
	match phase:
		_Phase.COLLECT_REWARDS:
			return player.collect_rewards()
		_Phase.CLOSE_EPISODES:
			return player.close_episodes()
		_Phase.RELOAD:
			_scenes.reload()
			return _Phase.BEGIN_EPISODES
		_Phase.BEGIN_EPISODES:
			return player.begin_episodes()
		_Phase.OBSERVE:
			return player.observe()
		_Phase.DECIDE:
			return player.decide()
		_:
			return player.act()


## Lets the players in the game finish their turns, if this is their moment of the tick.
func _play_in_game(is_end: bool) -> void:
	for player: _Player in _observing.duplicate():
		if player.decides_at_end == is_end:
			_observing.erase(player)
			_advance(player, _Phase.OBSERVE, _Phase.COLLECT_REWARDS)
			player.end_turn()


func _play_at_other_moment() -> void:
	if _players.use_both_moments and _scenes.is_playing():
		_play_in_game(not _players.decide_at_end)
		_players.continue_actions(not _players.decide_at_end)


## Whether [method _run] comes after some of the game's nodes have had their tick.
func _follows_the_nodes() -> bool:
	return _players.decide_at_end or _moments.are_in_tree_order


## Returns whether the last agents have left because their episode is over. Those who go with their
## scene, as when a person returns to the menu, have not.
func _remove_leavers() -> bool:
	var had_ended := _roster.remove_absent()
	return _episodes.agents.is_empty() and (had_ended or _scenes.is_unchanged())


func _assign_arrivals() -> void:
	var arrivals := _roster.take_arrivals()
	_scenes.watch_current(_players.trainer == null or not _players.trainer.has_started())
	if arrivals.size() == _episodes.agents.size():
		_episodes.clock.restart(_Clock.tick)
	_players.add(arrivals)
