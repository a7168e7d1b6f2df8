extends RefCounted
## Loads the agents' scene anew, and lets a loaded scene settle before anyone observes it.

## The scene is about to be freed, so that it can be loaded anew.
signal unloading
## That scene has left the tree.
signal unloaded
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

var stage := Stage.NO_SYNC
## Whether the game has itself replaced a scene that had agents.
var was_replaced := false

var _tree: SceneTree
var _episodes: _Episodes
var _path := ""
## Kept, so that a reload reads no file.
var _packed: PackedScene
var _watched_id := 0
var _was_paused := false
var _is_quitting := false
## The root's children when the first scene had settled: the autoloads, and what they have added.
var _permanent: Array[Node] = []


func _init(tree: SceneTree, episodes: _Episodes) -> void:
	_tree = tree
	_episodes = episodes
	tree.scene_changed.connect(_on_scene_changed)
	_before_exit_of(tree.root, func() -> void: _is_quitting = true)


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
	if _permanent.is_empty():
		_permanent = _tree.root.get_children()


## Frees the current scene. The episodes of its agents do not count as ended by that.
func unload() -> void:
	stage = Stage.LOADING
	for agent in _episodes.agents:
		agent.rest()
	unloading.emit()
	_tree.unload_current_scene()
	# Bullets and the like, which games often add to the root.
	for node in _tree.root.get_children():
		if (node is Node2D or node is Node3D) and node not in _permanent:
			node.free()
	unloaded.emit()


## Follows [method unload]. It loads [param path], or else the agents' scene.
func load_anew(path: String = "") -> void:
	_path = path if path else _path
	if _packed == null or _packed.resource_path != _path:
		_packed = load(_path)
	_tree.paused = false
	# A physics world remembers its contacts, so only a new one repeats an episode exactly.
	var old_world := _tree.root.world_3d  # The renderer needs it until the new one is in place.
	var world := World3D.new()
	world.fallback_environment = old_world.fallback_environment
	_tree.root.world_3d = world
	_tree.root.world_2d = World2D.new()
	_episodes.start_loading()
	_tree.change_scene_to_packed(_packed)


func _on_scene_changed() -> void:
	if stage == Stage.LOADING:
		stage = Stage.LOADED


func _on_leaving(scene: Node) -> void:
	if not _is_quitting:
		was_replaced = was_replaced or stage != Stage.LOADING
		leaving.emit(scene)


## A node's last child leaves the tree before all the others. An internal one is hidden from games.
func _before_exit_of(node: Node, callback: Callable) -> void:
	var last := Node.new()
	last.tree_exiting.connect(callback)
	if node.is_node_ready():
		node.add_child(last, false, Node.INTERNAL_MODE_BACK)
	else:
		node.add_child.call_deferred(last, false, Node.INTERNAL_MODE_BACK)
