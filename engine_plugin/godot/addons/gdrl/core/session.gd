extends RefCounted
## Keeps track of the scene's agents and the trainer, and advances them at each physics tick.
##
## There is one for the whole process, so that it outlasts a change of scene. Its tick runs from
## one physics_frame signal to the next, and so includes the physics step and its contacts.

enum Stage { NO_SYNC, LOADED, WARMING_UP, PLAYING }

const _Agent := preload("agent.gd")
const _AgentRouter := preload("agent_router.gd")
const _TrainerConnector := preload("../link/trainer_connector.gd")
const _Episodes := preload("episodes.gd")
const _LateTick := preload("late_tick.gd")
const _TickPacer := preload("tick_pacer.gd")
const _StatusLine := preload("status_line.gd")
const _Training := preload("../link/training.gd")

const LAUNCHED_CONNECT_MSEC := 30_000
const FIRST_CONNECT_MSEC := 200

static var _current: RefCounted

var episodes: _Episodes
## Whether someone watches or records the training.
var is_watched := false

var _tree: SceneTree
var _ticked: Signal
var _sync: Node
var _stage := Stage.NO_SYNC
var _was_paused := false
var _pacer := _TickPacer.new()
var _router: _AgentRouter
## Set while a game that a person started is looking for a trainer.
var _connector: _TrainerConnector
var _refusal := ""
var _status: _StatusLine
var _next_id := 0
var _unassigned: Array[_Agent] = []
var _absent: Array[_Agent] = []


static func _static_init() -> void:
	# As early as a script can run, so that even member initialisers draw seeded numbers.
	if _TrainerConnector.is_launched():
		seed(OS.get_environment("GDRL_SEED").hash())


static func of(node: Node) -> RefCounted:
	if _current == null:
		_current = new(node.get_tree())
	return _current


func _init(tree: SceneTree) -> void:
	_tree = tree
	episodes = _Episodes.new(tree)
	_create_router()
	_tick_on(tree.physics_frame)
	tree.root.tree_exited.connect(_on_quit)


## Called as Sync enters the tree, which is before any _ready() of its scene.
func attach(sync: Node) -> void:
	_sync = sync
	if _stage != Stage.NO_SYNC:
		return
	_stage = Stage.LOADED
	# A release build in a player's hands must not open connections.
	var may_connect := OS.is_debug_build() or ["GDRL_HOST", "GDRL_PORT"].any(OS.has_environment)
	var wants_trainer: bool = (
		sync.control_mode + 1 == _AgentRouter.RouterMode.TRAINING and may_connect
	)
	if _router.training != null or not (wants_trainer or _TrainerConnector.is_launched()):
		return
	_connector = _TrainerConnector.new(sync)
	if _connector.try_connect(
		LAUNCHED_CONNECT_MSEC if _TrainerConnector.is_launched() else FIRST_CONNECT_MSEC
	):
		_begin_training()
	elif _TrainerConnector.is_launched():
		printerr("gdrl: no trainer on port %d. %s" % [_connector.port, _connector.refusal])
		_tree.quit(1)
	else:
		_report_waiting()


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
	if _router.training != null:
		_router.training.sender.fail(problem, "display")
	else:
		push_error("gdrl: " + problem)
	return false


func warn(message: String) -> void:
	if _router.training != null:
		_router.training.connection.send({"type": "warning", "message": message})


func enter(agent: _Agent) -> void:
	agent.present = true
	agent.path = str(agent.node.get_path()).trim_prefix("/root/")
	if agent.id >= 0 and agent.state != _Agent.State.GONE:
		return
	agent.state = _Agent.State.NEW
	agent.episode = -1
	agent.id = _next_id
	_next_id += 1
	agent.inspect()
	episodes.add(agent)
	_unassigned.append(agent)


## Notes that an agent left the tree. It is removed only if it is not back by the end of the tick,
## as it is after reparenting.
func exit(agent: _Agent) -> void:
	if agent.in_play:
		agent.step_reward += agent.node.reward
		agent.node.reward = 0.0
	agent.present = false
	_absent.append(agent)


func _tick_on(ticked: Signal) -> void:
	if not _ticked.is_null():
		_ticked.disconnect(_on_tick)
	_ticked = ticked
	ticked.connect(_on_tick)


func _create_router() -> void:
	_router = _AgentRouter.new(episodes)
	_router.policy_failed.connect(_on_policy_failed)


func _begin_training() -> void:
	var welcome := _connector.welcome
	_router.training = _Training.new(_connector.connection, welcome, episodes, _pacer)
	_connector = null
	episodes.run_seed = welcome.seed
	episodes.params = welcome.params
	for agent in episodes.agents:
		episodes.prepare(agent)
	is_watched = welcome.get("realtime", false) or Engine.get_write_movie_path() != ""
	_pacer.enter_lock_step(welcome.get("realtime", false))
	if not _TrainerConnector.is_launched():
		seed(str(welcome.seed).hash())
		_show(
			(
				"connected to the trainer, "
				+ ("in real time" if welcome.get("realtime") else "at full speed")
			)
		)


## Reloads the scene when a trainer connects. What a person has played must not reach the trainer,
## and _ready() must see its seed and params.
func _restart_for_training() -> void:
	if _tree.current_scene != null and _tree.current_scene.scene_file_path:
		_tree.reload_current_scene()
	var staying := episodes.agents.filter(func(agent: _Agent) -> bool: return agent.present)
	for agent in episodes.agents.duplicate():
		_remove(agent)
	_create_router()
	_next_id = 0
	for agent: _Agent in staying:
		enter(agent)
	_begin_training()
	_stage = Stage.LOADED if is_instance_valid(_sync) and _sync.is_inside_tree() else Stage.NO_SYNC


func _on_tick() -> void:
	if _pacer.is_active:
		_pacer.on_tick()
	if _stage != Stage.PLAYING and not _warm_up():
		return
	if _connector != null:
		if _connector.poll():
			_restart_for_training()
			return
		if _connector.refusal != _refusal:
			_report_waiting()
	_Agent.tick += 1
	if _absent:
		_remove_absent()
	if _unassigned:
		_assign()
	episodes.end_due_episodes()
	_router.advance()
	var training := _router.training
	if training != null and training.connection.error:
		print("gdrl: " + training.connection.error)
		_ticked.disconnect(_on_tick)
		_tree.quit(1 if training.sender.failed else 0)


## Runs one paused tick, so that deferred nodes and shapes reach the physics server before the first
## observation. Returns true once that is over.
func _warm_up() -> bool:
	if _stage == Stage.LOADED:
		_stage = Stage.WARMING_UP
		_was_paused = _tree.paused
		_tree.paused = true
		PhysicsServer2D.set_active(true)
		PhysicsServer3D.set_active(true)
		if (
			_ticked == _tree.physics_frame
			and ProjectSettings.get_setting(_Agent._LegacyReset.SETTING, false)
		):
			var late := _LateTick.new()
			_tree.root.add_child.call_deferred(late, false, Node.INTERNAL_MODE_FRONT)
			_tick_on(late.ticked)
	elif _stage == Stage.WARMING_UP:
		_stage = Stage.PLAYING
		_tree.paused = false
		_tree.paused = _was_paused
		episodes.epoch = _Agent.tick + 1
		if _router.training != null and is_instance_valid(_sync):
			_router.training.action_repeat = maxi(1, _sync.action_repeat)
	return _stage == Stage.PLAYING


func _assign() -> void:
	if is_instance_valid(_sync):
		_router.read_settings(_sync)
	_router.add(_unassigned)
	_unassigned = []


func _remove_absent() -> void:
	for agent in _absent:
		if not agent.present and agent.state != _Agent.State.GONE:
			_remove(agent)
	_absent = []


func _remove(agent: _Agent) -> void:
	_unassigned.erase(agent)
	episodes.remove(agent)
	_router.remove(agent)
	agent.state = _Agent.State.GONE


func _report_waiting() -> void:
	_refusal = _connector.refusal
	if _refusal:
		_show("not connected: " + _refusal)
	else:
		var where := "" if _connector.host == "127.0.0.1" else _connector.host + ", "
		_show(
			(
				"waiting for `gdrl train` on %sport %d. Until then, you play."
				% [where, _connector.port]
			)
		)


func _on_policy_failed(message: String) -> void:
	if _router.training != null:
		_router.training.sender.fail(message)
	else:
		push_error("gdrl: " + message)
		_draw_status(message)


func _show(text: String) -> void:
	print("gdrl: " + text)
	_draw_status(text)


func _draw_status(text: String) -> void:
	if _status == null and is_instance_valid(_sync) and _sync.show_status:
		_status = _StatusLine.new()
		_tree.root.add_child.call_deferred(_status, false, Node.INTERNAL_MODE_BACK)
	if _status != null:
		_status.show_text(text)


func _on_quit() -> void:
	if _router.training != null:
		_router.training.sender.close()
	_current = null
