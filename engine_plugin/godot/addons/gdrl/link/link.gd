extends RefCounted
## Finds the trainer, if there is one, and hands the game over to it.

const _FreshStart := preload("../sandbox/fresh_start.gd")
const _Parity := preload("../sandbox/parity.gd")
const _Players := preload("../runtime/players.gd")
const _Report := preload("../common/report.gd")
const _Sandbox := preload("../sandbox/sandbox.gd")
const _Session := preload("../runtime/session.gd")
const _Settings := preload("../runtime/settings.gd")
const _TickPacer := preload("../sandbox/tick_pacer.gd")
const _Trainer := preload("trainer.gd")
const _TrainerConnector := preload("trainer_connector.gd")

const LAUNCHED_CONNECT_MSEC := 30_000
const FIRST_CONNECT_MSEC := 200
const NO_USER_DATA := "The game's machine has no folder %s.\nGive a --user-data that both have."
const NO_AUTOLOAD := (
	'Sync.kept_autoloads names "%s", and the project has no such autoload.\n'
	+ "Use a name from Project Settings > Globals."
)

var _session: _Session
var _is_launched := _TrainerConnector.is_launched()
var _pacer := _TickPacer.new()
## Set while the game is looking for a trainer.
var _connector: _TrainerConnector
var _shown_refusal := ""
## These three are set once it has one.
var _trainer: _Trainer
var _sandbox: _Sandbox
var _parity: _Parity
var _was_closed_by_person := false


func _init(session: _Session) -> void:
	_session = session
	session.sync_changed.connect(_follow_sync)
	session.closing.connect(_on_closing)
	session.tick.frame_began.connect(_on_frame_began)
	session.tick.starting.connect(_poll_connector)
	session.players.trainer_wanted.connect(_on_trainer_wanted)
	session.tree.root.close_requested.connect(_on_close_requested)
	if _TrainerConnector.has_address() and not _is_launched:
		session.tick.frame_began.connect(_look_without_sync, CONNECT_ONE_SHOT)


func _follow_sync(is_first: bool) -> void:
	var wants_trainer := _Settings.mode == _Settings.ControlledBy.TRAINER
	if _trainer != null:
		_check_kept_autoloads()
	elif _connector == null and (wants_trainer or _is_launched):
		_connector = _TrainerConnector.new(_session.sync)
		if is_first:
			_connect_at_once()
		else:
			_show_waiting()
	elif _connector != null and not wants_trainer and not _TrainerConnector.has_address():
		_connector = null
		_session.show_status("")


## For a game that has no Sync node yet: a trainer may name a scene that has one.
func _look_without_sync() -> void:
	if _session.scenes.play_without_sync():
		_connector = _TrainerConnector.new({})


func _connect_at_once() -> void:
	if _connector.try_connect(LAUNCHED_CONNECT_MSEC if _is_launched else FIRST_CONNECT_MSEC):
		# A scene cannot change while it enters the tree, so that is left to the first tick.
		var is_given := func(key: String) -> bool:
			return true if _connector.welcome.get(key) else false
		if _Sandbox.current != null and not ["scene", "args", "user_data"].any(is_given):
			_enter_sandbox()
			_begin_training()
	elif _is_launched:
		printerr("gdrl: no trainer on port %d. %s" % [_connector.port, _connector.refusal])
		_session.tree.quit(1)
	else:
		_show_waiting()


func _poll_connector() -> void:
	if _connector == null:
		return
	if _connector.poll() and not _connector.leave_if_arguments_differ():
		_restart_for_training()
	elif _connector.refusal != _shown_refusal:
		_show_waiting()


## Reloads the scene when a trainer connects. What a person has played must not reach the trainer,
## and _ready() must see its seed and params.
func _restart_for_training() -> void:
	var path: String = _connector.welcome.get("scene") if _connector.welcome.get("scene") else ""
	if path.is_empty() and _session.tree.current_scene != null:
		path = _session.tree.current_scene.scene_file_path
	var can_load := not path.is_empty() and ResourceLoader.exists(path, "PackedScene")
	_enter_sandbox()
	if can_load:
		_session.scenes.reload(path)
	_session.roster.restart(_connector.welcome.seed)
	_begin_training()
	if path and not can_load:
		_Report.fail("The game has no scene %s.\nCheck --scene." % path)


func _enter_sandbox() -> void:
	_sandbox = _Sandbox.enter(_session.tree)
	var loader := _FreshStart.new(_session.tree, _session.episodes, _session.roster, _sandbox)
	loader.cleared.connect(_on_cleared)
	_session.scenes.use_loader(loader)
	_session.scenes.replacing.connect(_on_scene_replaced)
	_session.scenes.warmed_up.connect(_on_warmed_up)
	_session.episodes.all_beginning.connect(_sandbox.begin_episodes)
	_session.episodes.reseeded.connect(_sandbox.reseed)


func _begin_training() -> void:
	var welcome := _connector.welcome
	var episodes := _session.episodes
	var is_realtime: bool = welcome.get("realtime", false)
	var is_watched := is_realtime or Engine.get_write_movie_path() != ""
	_trainer = _Trainer.new(_connector.connection, welcome, episodes, _session.scenes, _pacer)
	_connector = null
	_Report.send_to(_trainer.sender)
	episodes.set_run(welcome.seed, welcome.params)
	episodes.prepare_all()
	_pacer.enter_lock_step(is_realtime)
	_session.tick.starting.disconnect(_poll_connector)
	if not _pacer.is_active:
		_session.tick.frame_began.disconnect(_on_frame_began)
	_session.begin_training(_trainer, is_watched)
	_parity = _Parity.new(_session.tree, _pacer, _session.stand_ins, is_watched)
	_session.players.mouse_taken.connect(_parity.note_mouse_look)
	_sandbox.begin_training(_on_quit_called)
	if welcome.get("user_data") and not _sandbox.user_data.start_from(welcome.user_data):
		_Report.fail(NO_USER_DATA % welcome.user_data)
	_follow_desk()
	_check_kept_autoloads()
	if not _is_launched:
		seed(str(welcome.seed).hash())
		_show("connected to the trainer, " + ("in real time" if is_realtime else "at full speed"))
	elif is_realtime and OS.is_debug_build():
		_session.show_status("F3 inspects the agents")


func _check_kept_autoloads() -> void:
	for name in _Settings.kept_autoloads:
		if not ProjectSettings.has_setting("autoload/" + name):
			_Report.fail(NO_AUTOLOAD % name)


## The devices on the desk reach a game that is training only while a person has a part in it.
func _follow_desk() -> void:
	var plays_along := _session.is_watched and not _session.players.person.agents.is_empty()
	var has_person := _trainer.learners.demonstrate or _pacer.waits_for_person or plays_along
	_sandbox.devices.set_muted(not has_person)


func _show_waiting() -> void:
	_shown_refusal = _connector.refusal
	_show(_connector.describe_wait())


func _show(text: String) -> void:
	print("gdrl: " + text)
	_session.show_status(text + ("\nF3 inspects the agents." if OS.is_debug_build() else ""))


func _on_frame_began() -> void:
	if _pacer.is_active:
		_pacer.on_tick()
		if _trainer != null:
			_follow_desk()


func _on_cleared() -> void:
	_pacer.reset_time_scale()
	_parity.keep_navigation_in_step()


func _on_warmed_up() -> void:
	_sandbox.finish_loading()
	_check_kept_autoloads()
	_parity.read_loaded_scripts()


## The scene that follows may read the saves in its _ready().
func _on_scene_replaced(scene: Node) -> void:
	scene.tree_exited.connect(_sandbox.begin_episodes, CONNECT_ONE_SHOT)


func _on_trainer_wanted() -> void:
	if _connector == null:
		_Report.warn_once(_Players.NOT_TRAINING % "Sync is not")


## Returns true if the game goes on, since its quit() has only ended the episode.
func _on_quit_called() -> bool:
	return not _was_closed_by_person and _session.scenes.is_playing() and _trainer.end_by_quit()


func _on_close_requested() -> void:
	_was_closed_by_person = true
	# The game hears of it first, and may have called quit() in answer.
	if _trainer != null and _trainer.has_quit:
		_session.tree.quit()


func _on_closing() -> void:
	if _trainer != null:
		if _trainer.sender.is_open() and not _was_closed_by_person:
			print("gdrl: the game called quit()")
		_trainer.sender.close()
		_Report.send_to(null)
