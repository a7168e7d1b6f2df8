extends RefCounted
## Decides who plays each agent, and moves them all on at each tick.
##
## There is one for the whole process, so that it outlasts a change of scene. Its tick runs from
## one physics_frame signal to the next, and so includes the physics step and its contacts.

const Agent := preload("agent.gd")
const Dialer := preload("../link/dialer.gd")
const Episodes := preload("episodes.gd")
const Pace := preload("pace.gd")
const People := preload("people.gd")
const Training := preload("../link/training.gd")

const LAUNCHED_DIAL_MSEC := 30_000

enum Stage { NO_SYNC, LOADED, WARMING_UP, PLAYING }

static var _current: RefCounted

var episodes: Episodes

var _tree: SceneTree
var _sync: Node
var _stage := Stage.NO_SYNC
var _was_paused := false
var _pace := Pace.new()
var _training: Training
var _people: People
var _next_id := 0
var _unassigned: Array[Agent] = []
var _absent: Array[Agent] = []


static func _static_init() -> void:
	# As early as a script can run, so that even member initialisers draw seeded numbers.
	if OS.has_environment("GDRL_SEED"):
		seed(OS.get_environment("GDRL_SEED").hash())


static func of(node: Node) -> RefCounted:
	if _current == null:
		_current = new(node.get_tree())
	return _current


func _init(tree: SceneTree) -> void:
	_tree = tree
	episodes = Episodes.new(tree)
	_people = People.new(episodes)
	tree.physics_frame.connect(_on_tick)
	tree.root.tree_exited.connect(_on_quit)


## Called as Sync enters the tree, which is before any _ready() of its scene.
func attach(sync: Node) -> void:
	_sync = sync
	if _stage != Stage.NO_SYNC:
		return
	_stage = Stage.LOADED
	if Dialer.is_launched():
		var dialer := Dialer.new(Dialer.DEFAULT_PORT)
		if dialer.dial(LAUNCHED_DIAL_MSEC):
			_begin_training(dialer)
		else:
			printerr("gdrl: no trainer on port %d. %s" % [dialer.port, dialer.refusal])
			_tree.quit(1)


func enter(agent: Agent) -> void:
	agent.present = true
	agent.path = str(agent.node.get_path()).trim_prefix("/root/")
	if agent.id >= 0 and agent.state != Agent.State.GONE:
		return
	agent.state = Agent.State.NEW
	agent.id = _next_id
	_next_id += 1
	_prepare(agent)
	episodes.add(agent)
	_unassigned.append(agent)


## It is gone for good only if it is not back by the end of the tick, as reparenting brings it.
func exit(agent: Agent) -> void:
	if agent.in_play:
		agent.earned += agent.node.reward
		agent.node.reward = 0.0
	agent.present = false
	_absent.append(agent)


func _prepare(agent: Agent) -> void:
	agent.node.params = episodes.params
	agent.seed_rng(episodes.run_seed)


func _begin_training(dialer: Dialer) -> void:
	_training = Training.new(dialer.connection, dialer.welcome, episodes, _pace)
	episodes.run_seed = dialer.welcome.seed
	episodes.params = dialer.welcome.params
	for agent in episodes.agents:
		_prepare(agent)
	_pace.enter_lock_step(dialer.welcome.get("realtime", false))


func _on_tick() -> void:
	if _pace.is_active:
		_pace.on_tick()
	if _stage != Stage.PLAYING and not _warm_up():
		return
	Agent.tick += 1
	if _absent:
		_dismiss_absent()
	if _unassigned:
		_assign()
	episodes.truncate_overdue()
	_people.advance()
	if _training != null:
		_training.advance()
		if not _training.connection.is_open():
			_tree.physics_frame.disconnect(_on_tick)
			_tree.quit(1 if _training.failed else 0)


## One paused tick lets deferred nodes and shapes reach the physics server before anyone looks.
func _warm_up() -> bool:
	if _stage == Stage.LOADED:
		_stage = Stage.WARMING_UP
		_was_paused = _tree.paused
		_tree.paused = true
		PhysicsServer2D.set_active(true)
		PhysicsServer3D.set_active(true)
	elif _stage == Stage.WARMING_UP:
		_stage = Stage.PLAYING
		_tree.paused = false
		_tree.paused = _was_paused
		if _training != null:
			_training.action_repeat = maxi(1, _sync.action_repeat)
	return _stage == Stage.PLAYING


func _assign() -> void:
	for agent in _unassigned:
		if _training != null:
			agent.node.heuristic = "model"
			_training.add(agent)
		else:
			agent.node.heuristic = "human"
			_people.add(agent)
	_unassigned = []


func _dismiss_absent() -> void:
	for agent in _absent:
		if agent.present or agent.state == Agent.State.GONE:
			continue
		_unassigned.erase(agent)
		episodes.remove(agent)
		_people.remove(agent)
		if _training != null:
			_training.remove(agent)
		agent.state = Agent.State.GONE
	_absent = []


func _on_quit() -> void:
	if _training != null:
		_training.stop()
	_current = null
