extends RefCounted
## Finds the trainer, if there is one, and advances the agents at each physics tick.
##
## There is one for the whole process, so that it outlasts a change of scene. It acts as a tick
## begins, after the contacts of the last physics step. With input actions it acts as a tick ends,
## since Godot reports a press only in the tick after it.

const _Agent := preload("agent.gd")
const _AgentRouter := preload("agent_router.gd")
const _TrainerConnector := preload("../link/trainer_connector.gd")
const _Episodes := preload("episodes.gd")
const _Inspector := preload("../inspector/inspector.gd")
const _LateTick := preload("late_tick.gd")
const _Parity := preload("../parity/parity.gd")
const _Pauses := preload("pauses.gd")
const _PolicyCache := preload("../inference/policy_cache.gd")
const _Roster := preload("roster.gd")
const _Sandbox := preload("../sandbox/sandbox.gd")
const _Scenes := preload("scenes.gd")
const _TickPacer := preload("tick_pacer.gd")
const _StatusLine := preload("status_line.gd")
const _Training := preload("../link/training.gd")

const LAUNCHED_CONNECT_MSEC := 30_000
const FIRST_CONNECT_MSEC := 200
## How long agents wait for a Sync node that a script may add.
const SYNC_TICKS := 5
const NO_SYNC := (
	"Nobody plays the agent %s, because the scene has no Sync node.\n"
	+ "Add one, or set the agent's Control Mode to Human."
)
const NOT_TRAINING := (
	"An agent is set to Training, but %s. So a person plays it.\n"
	+ "For a policy to play, set Control Mode to Onnx Inference."
)
const NO_USER_DATA := "The game's machine has no folder %s.\nGive a --user-data that both have."
const NO_AUTOLOAD := (
	'Sync.kept_autoloads names "%s", and the project has no such autoload.\n'
	+ "Use a name from Project Settings > Globals."
)

static var _current: RefCounted

var episodes: _Episodes
var roster: _Roster
## Whether someone watches or records the training.
var is_watched := false

var _tree: SceneTree
var _sync: Node
var _scenes: _Scenes
var _pauses: _Pauses
var _parity: _Parity
var _inspector: _Inspector
var _pacer := _TickPacer.new()
var _router: _AgentRouter
var _late_tick: _LateTick
## Runs just after Sync, in a project that decides in tree order. It then stands in for _late_tick.
var _sync_tick: _LateTick
var _in_tree_order: bool = ProjectSettings.get_setting(_LateTick.SETTING, false)
## The physics frame that was last dealt with.
var _frame := -1
## Set while a game that a person started is looking for a trainer.
var _connector: _TrainerConnector
var _refusal := ""
var _status: _StatusLine
var _was_closed_by_person := false
var _ticks_without_sync := 0
var _reported := {}


static func of(node: Node) -> RefCounted:
	if _current == null:
		_current = new(node.get_tree())
	return _current


## Loads a policy as soon as it is named, so that no tick has to. Training may not need it.
static func preload_policy(path: String) -> void:
	if path and not Engine.is_editor_hint() and not _TrainerConnector.is_launched():
		_PolicyCache.load_file(path)


func _init(tree: SceneTree) -> void:
	_tree = tree
	episodes = _Episodes.new(tree)
	roster = _Roster.new(episodes)
	roster.removed.connect(_on_removed)
	_pauses = _Pauses.new(episodes)
	_scenes = _Scenes.new(tree, episodes)
	_scenes.unloading.connect(_release_sync_tick)
	_scenes.unloaded.connect(roster.remove_absent)
	_scenes.cleared.connect(_pacer.reset_time_scale)
	_scenes.leaving.connect(roster.leave_with)
	_parity = _Parity.new(tree, _pacer)
	_parity.needs.connect(_on_need)
	_parity.warning.connect(warn)
	_scenes.cleared.connect(_parity.keep_navigation_in_step)
	_inspector = _Inspector.new(tree, episodes)
	_Agent._Coroutines.on_await = _on_await
	_create_router()
	tree.physics_frame.connect(_on_physics_frame)
	tree.root.close_requested.connect(_on_close_requested)
	tree.root.tree_exited.connect(_on_quit)


## Called as Sync enters the tree, which is before any _ready() of its scene.
func attach(sync: Node) -> void:
	_sync = sync
	if _in_tree_order and not (is_instance_valid(_sync_tick) and _sync_tick.get_parent() == sync):
		_sync_tick = _LateTick.new(sync.process_physics_priority)
		_sync_tick.ticked.connect(_on_late_tick)
		sync.add_child(_sync_tick, false, Node.INTERNAL_MODE_FRONT)
	_scenes.note_root()
	var is_first := _scenes.stage == _Scenes.Stage.NO_SYNC
	if is_first:
		_scenes.stage = _Scenes.Stage.LOADED
	follow(sync, is_first)


## Acts on Sync's settings, as it enters the tree and whenever one is changed.
func follow(sync: Node, is_first: bool = false) -> void:
	if sync != _sync:
		return
	read_settings()
	episodes.set_default_params(sync.default_params)
	# Nobody sees a game that gdrl has launched, unless it is watched.
	if is_watched or not _TrainerConnector.is_launched():
		_inspector.follow_setting(sync.show_inspector)
	var wants_trainer: bool = sync.control_mode + 1 == _AgentRouter.RouterMode.TRAINING
	if is_training() or not _TrainerConnector.may_connect():
		return
	if _connector == null and (wants_trainer or _TrainerConnector.is_launched()):
		_connector = _TrainerConnector.new(sync)
		if is_first:
			_connect_at_once()
		else:
			_report_waiting()
	elif _connector != null and not wants_trainer and not _TrainerConnector.has_address():
		_connector = null
		if _status != null:
			_status.hide()


## For a game that has no Sync node yet: a trainer may name a scene that has one.
func look_for_trainer() -> void:
	if _scenes.stage == _Scenes.Stage.NO_SYNC:
		_scenes.stage = _Scenes.Stage.PLAYING
		_connector = _TrainerConnector.new({})


## Copies Sync's settings, which also hold for later scenes that have no Sync.
func read_settings() -> void:
	if is_instance_valid(_sync):
		_router.read_settings(_sync)
		_Agent.reloads_on_reset = _sync.reload_on_reset
		if _scenes.sandbox != null:
			_keep_autoloads(_sync.kept_autoloads)


func is_training() -> bool:
	return _router.training != null


## Returns whether a camera can draw. With no display it ends training, so that gdrl can restart the
## game with one.
func require_display(sensor: Node) -> bool:
	if DisplayServer.get_name() != "headless":
		# Interpolation would show things where they were between two ticks.
		if _router.training != null and _tree.physics_interpolation:
			_tree.physics_interpolation = false
		return true
	var problem := "The camera %s cannot draw without a display.\n" % sensor.get_path()
	problem += "Leave out --headless. gdrl does that for a camera that observes at the start."
	_on_need("display", problem)
	return false


func warn(message: String) -> void:
	if _router.training != null:
		_router.training.connection.send({"type": "warning", "message": message})


func _connect_at_once() -> void:
	var is_launched := _TrainerConnector.is_launched()
	if _connector.try_connect(LAUNCHED_CONNECT_MSEC if is_launched else FIRST_CONNECT_MSEC):
		# A scene cannot change while it enters the tree, so that is left to the first tick.
		var is_given := func(key: String) -> bool:
			return true if _connector.welcome.get(key) else false
		if _Sandbox.current != null and not ["scene", "args", "user_data"].any(is_given):
			_begin_training()
	elif is_launched:
		printerr("gdrl: no trainer on port %d. %s" % [_connector.port, _connector.refusal])
		_tree.quit(1)
	else:
		_report_waiting()


func _create_router(earlier: _AgentRouter = null) -> void:
	_router = _AgentRouter.new(episodes)
	if earlier != null:
		_router.take_settings_of(earlier)
	_router.policy_failed.connect(_on_policy_failed)
	_router.trainer_wanted.connect(_on_trainer_wanted)


func _begin_training() -> void:
	var welcome := _connector.welcome
	_router.training = _Training.new(_connector.connection, welcome, episodes, _scenes, _pacer)
	_connector = null
	_Agent.has_time_limit = true
	episodes.clock.tick_length = episodes.clock.PARTS
	episodes.run_seed = welcome.seed
	episodes.params = welcome.params
	for agent in episodes.agents:
		episodes.prepare(agent)
	is_watched = welcome.get("realtime", false) or Engine.get_write_movie_path() != ""
	_pacer.enter_lock_step(welcome.get("realtime", false))
	_parity.begin_training(is_watched)
	_enter_sandbox(welcome)
	if is_watched and is_instance_valid(_sync):
		_inspector.follow_setting(_sync.show_inspector)
	if welcome.get("realtime") and _TrainerConnector.is_launched() and OS.is_debug_build():
		_draw_status("F3 inspects the agents")
	if not _TrainerConnector.is_launched():
		seed(str(welcome.seed).hash())
		_show(
			(
				"connected to the trainer, "
				+ ("in real time" if welcome.get("realtime") else "at full speed")
			)
		)


func _enter_sandbox(welcome: Dictionary) -> void:
	var sandbox := _Sandbox.enter(_tree)
	_scenes.sandbox = sandbox
	sandbox.begin_training(warn, _on_quit_called)
	episodes.all_beginning.connect(sandbox.begin_episodes)
	episodes.reseeded.connect(sandbox.reseed)
	if welcome.get("user_data") and not sandbox.user_data.start_from(welcome.user_data):
		_router.training.sender.fail(NO_USER_DATA % welcome.user_data)
	_follow_desk()
	read_settings()


func _keep_autoloads(names: PackedStringArray) -> void:
	_scenes.sandbox.kept_autoloads = names
	for name in names:
		if not ProjectSettings.has_setting("autoload/" + name):
			_router.training.sender.fail(NO_AUTOLOAD % name)


## The devices on the desk reach a game that is training only while a person has a part in it.
func _follow_desk() -> void:
	var devices := _scenes.sandbox.devices
	var has_person := _router.training.learners.demonstrate or _pacer.waits_for_person
	devices.set_muted(not (has_person or (is_watched and _router.has_human_agents())))
	devices.passes_mouse = _inspector.overlay != null


## Reloads the scene when a trainer connects. What a person has played must not reach the trainer,
## and _ready() must see its seed and params.
func _restart_for_training() -> void:
	var path: String = _connector.welcome.get("scene") if _connector.welcome.get("scene") else ""
	if path.is_empty() and _tree.current_scene != null:
		path = _tree.current_scene.scene_file_path
	var can_load := not path.is_empty() and ResourceLoader.exists(path, "PackedScene")
	if can_load:
		_scenes.sandbox = _Sandbox.enter(_tree)
		_scenes.unload()
	roster.restart(_connector.welcome.seed)
	_create_router(_router)
	_begin_training()
	_scenes.was_replaced = false
	if can_load:
		_scenes.load_anew(path)
	elif path:
		_router.training.sender.fail("The game has no scene %s.\nCheck --scene." % path)


func _on_physics_frame() -> void:
	if _pacer.is_active:
		_pacer.on_tick()
		if _router.training != null:
			_follow_desk()
	if _parity.is_active:
		_parity.on_tick()
	if _scenes.stage == _Scenes.Stage.LOADED:
		_start_warm_up()
		return
	if (_Agent.may_be_paused or Engine.time_scale == 0.0) and _acts_late():
		_pauses.begin_tick()
		if _router.training != null:
			_router.training.note_pause()
	if _router.is_late:
		_act_at_other_end()
		_call_as_tick_ends(_on_tick)
		return
	if _late_tick == null:
		_on_tick()
	if _router.has_other_end:
		_call_as_tick_ends(_act_at_other_end)


## A deferred call from a physics timer is the last thing that runs before the physics step.
func _call_as_tick_ends(callback: Callable) -> void:
	_tree.create_timer(0.0, true, true).timeout.connect(callback, CONNECT_DEFERRED)


func _act_at_other_end() -> void:
	if _router.has_other_end and _scenes.is_playing():
		_router.act_at_other_end()


## Whether agents act after some of the game's nodes have had their tick.
func _acts_late() -> bool:
	return _router.is_late or _in_tree_order


func _start_warm_up() -> void:
	_frame = Engine.get_physics_frames()
	_scenes.start_warm_up()
	_router.choose_moment(episodes.agents)
	var is_migrated: bool = ProjectSettings.get_setting(_Agent._LegacyReset.SETTING, false)
	if _late_tick == null and (is_migrated or _in_tree_order):
		_late_tick = _LateTick.new(_LateTick.FIRST)
		_late_tick.ticked.connect(_on_first_node)
		_tree.root.add_child.call_deferred(_late_tick, false, Node.INTERNAL_MODE_FRONT)


## It may be in mid-call, so it must not be freed with the scene.
func _release_sync_tick() -> void:
	if is_instance_valid(_sync_tick) and _tree.current_scene != null:
		if _tree.current_scene.is_ancestor_of(_sync_tick):
			_sync_tick.get_parent().remove_child(_sync_tick)
			_sync_tick.queue_free()


func _on_first_node() -> void:
	if not (is_instance_valid(_sync_tick) and _sync_tick.is_inside_tree()):
		_on_late_tick()


func _on_late_tick() -> void:
	if not _router.is_late and _frame != Engine.get_physics_frames():
		_frame = Engine.get_physics_frames()
		_on_tick()


func _on_tick() -> void:
	if _scenes.stage != _Scenes.Stage.PLAYING:
		if _scenes.stage == _Scenes.Stage.NO_SYNC:
			_report_missing_sync()
		if _scenes.stage != _Scenes.Stage.WARMING_UP:
			return
		_scenes.finish_warm_up()
		read_settings()
		_parity.read_loaded_scripts()
	if _connector != null and _poll_connector():
		return
	_Agent.tick += 1
	if _router.training == null:
		episodes.clock.follow_time_scale()
	var is_round_over := not roster.absent.is_empty() and _remove_absent()
	if roster.arrivals:
		_assign()
	if _Agent.may_be_paused or Engine.time_scale == 0.0:
		_pauses.discount_tick()
		if not _acts_late():
			_pauses.begin_tick()
	episodes.end_due_episodes()
	if _inspector.overlay != null:
		_inspector.on_tick(_router)
	var training := _router.training
	if training == null and _Agent.reloads_on_reset and _reload_if_over(is_round_over):
		return
	_router.advance()
	if training != null and training.connection.error:
		print("gdrl: " + training.connection.error)
		_scenes.stage = _Scenes.Stage.OVER
		_tree.quit(1 if training.sender.failed else 0)


## Returns true if a trainer has connected, and the game starts again for it.
func _poll_connector() -> bool:
	if _connector.poll() and not _connector.leave_if_arguments_differ():
		_restart_for_training()
		return not _scenes.is_playing()
	if _connector.refusal != _refusal:
		_report_waiting()
	return false


## Does for a person or a policy what a trainer's game does at the end of a step.
func _reload_if_over(have_all_left: bool) -> bool:
	var is_over := func(agent: _Agent) -> bool: return agent.state == _Agent.State.ENDING
	if not _scenes.can_reload() or not (have_all_left or episodes.agents.any(is_over)):
		return false
	for agent: _Agent in episodes.agents.duplicate():
		agent.end(true)
	_scenes.unload()
	_pacer.reset_time_scale()
	_scenes.load_anew()
	return true


func _assign() -> void:
	read_settings()
	_scenes.watch_current(not is_training() or not _router.training.has_started())
	var arrivals := roster.arrivals
	roster.arrivals = []
	if arrivals.size() == episodes.agents.size():
		episodes.clock.restart(_Agent.tick)
	_router.add(arrivals)
	for agent in arrivals:
		if agent.inputs != null and agent.inputs.mouse_key:
			_parity.note_mouse_look()


## Returns whether the last agents have left because their episode is over. Those who go with their
## scene, as when a person returns to the menu, have not.
func _remove_absent() -> bool:
	var had_ended := roster.remove_absent()
	return episodes.agents.is_empty() and (had_ended or _scenes.is_unchanged())


func _on_removed() -> void:
	_router.remove_leavers()


func _on_await(controller: Node, problem: String) -> void:
	var message := "Agent %s %s" % [controller._gdrl.path, problem]
	push_warning("gdrl: " + message)
	warn(message)


## Ends training, so that gdrl can restart the game with what it [param needs].
func _on_need(needs: String, problem: String) -> void:
	if _router.training != null:
		_router.training.sender.fail(problem, needs)
	else:
		push_error("gdrl: " + problem)


func _report_waiting() -> void:
	_refusal = _connector.refusal
	_show(_connector.describe_wait())


func _on_policy_failed(message: String) -> void:
	if _router.training != null:
		_router.training.sender.fail(message)
	elif not _reported.has(message):
		_reported[message] = true
		push_error("gdrl: " + message)
		_draw_status(message)


func _on_trainer_wanted() -> void:
	if _connector == null and not _reported.has(NOT_TRAINING):
		_reported[NOT_TRAINING] = true
		var cause := "Sync is not" if _TrainerConnector.may_connect() else "this is a release build"
		push_warning("gdrl: " + NOT_TRAINING % cause)


func _report_missing_sync() -> void:
	if _reported.has(NO_SYNC):
		return
	for agent in episodes.agents:
		if agent.present and agent.own_mode != _AgentRouter.RouterMode.HUMAN:
			_ticks_without_sync += 1
			if _ticks_without_sync == SYNC_TICKS:
				_reported[NO_SYNC] = true
				push_warning("gdrl: " + NO_SYNC % agent.path)
			return


func _show(text: String) -> void:
	print("gdrl: " + text)
	_draw_status(text + ("\nF3 inspects the agents." if OS.is_debug_build() else ""))


func _draw_status(text: String) -> void:
	if _status == null and is_instance_valid(_sync) and _sync.show_status:
		_status = _StatusLine.new()
		_tree.root.add_child.call_deferred(_status, false, Node.INTERNAL_MODE_BACK)
	if _status != null:
		_status.show_text(text)


## Returns true if the game goes on, since its quit() has only ended the episode.
func _on_quit_called() -> bool:
	if _was_closed_by_person or _scenes.stage != _Scenes.Stage.PLAYING:
		return false
	return _router.training.end_by_quit()


func _on_close_requested() -> void:
	_was_closed_by_person = true
	# The game hears of it first, and may have called quit() in answer.
	if _router.training != null and _router.training.has_quit:
		_tree.quit()


func _on_quit() -> void:
	for agent in episodes.agents:
		agent.state = _Agent.State.GONE
	if _router.training != null:
		if _router.training.connection.is_open() and not _was_closed_by_person:
			print("gdrl: the game called quit()")
		_router.training.sender.close()
	_Agent.probe = null
	_current = null
