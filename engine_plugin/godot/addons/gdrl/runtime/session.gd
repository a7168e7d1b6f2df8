extends RefCounted
## Puts the runtime's parts together, and is what the nodes talk to.
##
## There is one for the whole process, so that it outlasts a change of scene.

## Sync has entered the tree, or one of its settings has changed.
signal sync_changed(is_first: bool)
signal training_began
## The game is quitting.
signal closing

const _Episodes := preload("episodes.gd")
const _Moments := preload("moments.gd")
const _Player := preload("player.gd")
const _Players := preload("players.gd")
const _Report := preload("../common/report.gd")
const _Roster := preload("roster.gd")
const _Scenes := preload("scenes.gd")
const _Settings := preload("settings.gd")
const _StandIns := preload("../headless/stand_ins.gd")
const _StatusLine := preload("status_line.gd")
const _Tick := preload("tick.gd")

## How long agents wait for a Sync node that a script may add.
const SYNC_TICKS := 5
const NO_SYNC := (
	"Nobody plays the agent %s, because the scene has no Sync node.\n"
	+ "Add one, or set the agent's Control Mode to Human."
)

static var _current: RefCounted
static var _extension_paths := PackedStringArray()
static var _preloads_policies := true

var tree: SceneTree
## The latest that has entered the tree, which may have been freed since.
var sync: Node
var episodes: _Episodes
var roster: _Roster
var scenes: _Scenes
var players: _Players
var tick: _Tick
var stand_ins: _StandIns
## Whether someone watches or records the training.
var is_watched := false

var _moments: _Moments
var _extensions: Array[RefCounted] = []
var _status: _StatusLine
var _ticks_without_sync := 0


static func of(node: Node) -> RefCounted:
	if _current == null:
		_current = new(node.get_tree())
	return _current


## Has the session make an object of that script, which is given the session. This is how the parts
## that a shipped game lacks come in.
static func extend_with(script_path: String) -> void:
	_extension_paths.append(script_path)


## Loads a policy as soon as it is named, so that no tick has to.
static func preload_policy(path: String) -> void:
	if path and _preloads_policies and not Engine.is_editor_hint():
		_Players.runner_script().preload_policy(path)


## For a game that is going to train, and may not need its policies.
static func load_policies_late() -> void:
	_preloads_policies = false


func _init(scene_tree: SceneTree) -> void:
	tree = scene_tree
	episodes = _Episodes.new(tree)
	roster = _Roster.new(episodes)
	scenes = _Scenes.new(tree, episodes, roster)
	players = _Players.new(episodes)
	_moments = _Moments.new(tree)
	tick = _Tick.new(episodes, roster, scenes, players, _moments)
	stand_ins = _StandIns.new(tree, tick.frame_began)
	roster.arriving.connect(read_settings)
	roster.removed.connect(players.remove)
	scenes.unloading.connect(_moments.leave_scene)
	scenes.warmed_up.connect(read_settings)
	players.failed.connect(_on_player_failed)
	tick.frame_began.connect(_look_for_sync)
	tree.physics_frame.connect(tick.on_physics_frame)
	tree.root.tree_exited.connect(_on_quit)
	for path in _extension_paths:
		_extensions.append(load(path).new(self))


## Called as Sync enters the tree, which is before any _ready() of its scene.
func attach(node: Node) -> void:
	sync = node
	_moments.follow(sync)
	follow(sync, scenes.note_sync())


## Acts on Sync's settings, as it enters the tree and whenever one is changed.
func follow(node: Node, is_first: bool = false) -> void:
	if node == sync:
		read_settings()
		episodes.set_default_params(sync.default_params)
		sync_changed.emit(is_first)


func read_settings() -> void:
	if is_instance_valid(sync) and _Settings.read(sync):
		players.choose_again()


func is_training() -> bool:
	return players.trainer != null


func begin_training(trainer: _Player, watched: bool) -> void:
	players.add_trainer(trainer)
	is_watched = watched
	training_began.emit()


## Shows [param text] in a corner of the window, if Sync allows it. An empty one hides the last.
func show_status(text: String) -> void:
	if _status == null and text and is_instance_valid(sync) and sync.show_status:
		_status = _StatusLine.new()
		tree.root.add_child.call_deferred(_status, false, Node.INTERNAL_MODE_BACK)
	if _status != null:
		_status.show_text(text)


func _on_player_failed(message: String) -> void:
	if is_training():
		_Report.fail(message)
	elif _Report.is_news(message):
		_Report.fail(message)
		show_status(message)


func _look_for_sync() -> void:
	if scenes.stage != _Scenes.Stage.NO_SYNC:
		tick.frame_began.disconnect(_look_for_sync)
		return
	for agent in episodes.agents:
		if agent.present and agent.own_mode != _Settings.ControlledBy.HUMAN:
			_ticks_without_sync += 1
			if _ticks_without_sync == SYNC_TICKS:
				_Report.warn_once(NO_SYNC % agent.path)
			return


func _on_quit() -> void:
	for agent in episodes.agents:
		agent.retire()
	closing.emit()
	_extensions = []
	_current = null
