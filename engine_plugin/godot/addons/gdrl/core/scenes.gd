extends RefCounted
## Loads the agents' scene anew, and lets a loaded scene settle before anyone observes it.
##
## Under a trainer the whole game starts afresh. Otherwise the autoloads, the saves and all else
## are the player's, and only the scene is replaced.

## The scene is about to be freed, so that it can be loaded anew.
signal unloading
## That scene has left the tree.
signal unloaded
## Nothing of the last episode is left, and the game is about to start afresh.
signal cleared
## The current scene is leaving the tree, by the game's doing or ours. Its nodes are still in place.
signal leaving(scene: Node)

enum Stage {
	NO_SYNC,
	LOADING,  ## The scene will enter the tree in this frame.
	LOADED,
	WARMING_UP,  ## One paused tick lets deferred nodes and shapes reach the physics server.
	PLAYING,
	OVER,  ## Training has ended, and the game is quitting.
}

const _Agent := preload("agent.gd")
const _Episodes := preload("episodes.gd")
const _Sandbox := preload("../sandbox/sandbox.gd")

var stage := Stage.NO_SYNC
## Whether the game has itself replaced a scene that had agents.
var was_replaced := false
## Set while a trainer is connected.
var sandbox: _Sandbox

var _tree: SceneTree
var _episodes: _Episodes
var _path := ""
## Kept, so that a reload reads no file.
var _packed: PackedScene
var _watched_id := 0
var _was_paused := false
var _is_quitting := false
## The root's children as the agents' scene first entered the tree.
var _permanent: Array[Node] = []


func _init(tree: SceneTree, episodes: _Episodes) -> void:
	_tree = tree
	_episodes = episodes
	tree.scene_changed.connect(_on_scene_changed)
	_before_exit_of(tree.root, func() -> void: _is_quitting = true)


## Call this as Sync enters the tree, before the game has added to the root for that scene.
func note_root() -> void:
	if stage != Stage.LOADING:
		_permanent = _tree.root.get_children()


func is_playing() -> bool:
	return stage == Stage.PLAYING


func can_reload() -> bool:
	return not _path.is_empty()


## Whether the scene that last brought agents is still the current one.
func is_unchanged() -> bool:
	return _tree.current_scene != null and _tree.current_scene.get_instance_id() == _watched_id


## Notes that the current scene has agents. With [param is_start], it is the one to reload.
func watch_current(is_start: bool) -> void:
	var scene := _tree.current_scene
	if scene == null:
		return
	if is_start:
		_path = scene.scene_file_path
	if not is_unchanged():
		_watched_id = scene.get_instance_id()
		_before_exit_of(scene, _on_leaving.bind(scene))


func start_warm_up() -> void:
	stage = Stage.WARMING_UP
	_was_paused = _tree.paused
	_tree.paused = true
	PhysicsServer2D.set_active(true)
	PhysicsServer3D.set_active(true)


func finish_warm_up() -> void:
	stage = Stage.PLAYING
	_tree.paused = false
	_tree.paused = _was_paused
	_episodes.finish_loading()
	if sandbox != null:
		sandbox.finish_loading()


## Frees the current scene. The episodes of its agents do not count as ended by that.
func unload() -> void:
	stage = Stage.LOADING
	for agent in _episodes.agents:
		agent.rest()
	unloading.emit()
	if sandbox != null:
		sandbox.stop_game()
	else:
		_tree.unload_current_scene()
		_free_strays()
	unloaded.emit()


## Follows [method unload]. It loads [param path], or else the agents' scene.
func load_anew(path: String = "") -> void:
	_path = path if path else _path
	if _packed == null or _packed.resource_path != _path:
		_packed = load(_path)
	_tree.paused = false
	if sandbox != null:
		_tree.process_frame.connect(_start_afresh, CONNECT_ONE_SHOT)
	else:
		_episodes.start_loading()
		_tree.change_scene_to_packed(_packed)


func _start_afresh() -> void:
	sandbox.clear_game()
	unloaded.emit()
	cleared.emit()
	_tree.paused = false
	# A physics world remembers its contacts, so only a new one repeats an episode exactly.
	var old_world := _tree.root.world_3d  # The renderer needs it until the new one is in place.
	var world := World3D.new()
	world.fallback_environment = old_world.fallback_environment
	_tree.root.world_3d = world
	_tree.root.world_2d = World2D.new()
	sandbox.start_game(_packed, _episodes.start_loading())


## Frees bullets and the like, which games often add to the root, unless an autoload holds them.
func _free_strays() -> void:
	var strays := _tree.root.get_children().filter(_is_stray)
	for node in _permanent if strays else ([] as Array[Node]):
		if is_instance_valid(node):
			var held := _Sandbox._Autoload.objects_held_by(node)
			strays = strays.filter(func(stray: Node) -> bool: return stray not in held)
	for stray: Variant in strays:
		if is_instance_valid(stray):
			stray.free()


func _is_stray(node: Node) -> bool:
	return (node is Node2D or node is Node3D) and node not in _permanent


func _on_scene_changed() -> void:
	if stage == Stage.LOADING:
		stage = Stage.LOADED


func _on_leaving(scene: Node) -> void:
	if not _is_quitting:
		was_replaced = was_replaced or stage != Stage.LOADING
		leaving.emit(scene)
		if sandbox != null and stage != Stage.LOADING:
			# The scene that follows may read the saves in its _ready().
			scene.tree_exited.connect(sandbox.begin_episodes, CONNECT_ONE_SHOT)


## A node's last child leaves the tree before all the others. An internal one is hidden from games.
func _before_exit_of(node: Node, callback: Callable) -> void:
	var last := Node.new()
	last.tree_exiting.connect(callback)
	if node.is_node_ready():
		node.add_child(last, false, Node.INTERNAL_MODE_BACK)
	else:
		node.add_child.call_deferred(last, false, Node.INTERNAL_MODE_BACK)
