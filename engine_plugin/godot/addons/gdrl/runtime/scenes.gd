extends RefCounted
## Loads the agents' scene anew, and lets a loaded scene settle before anyone observes it.

## The scene is about to be freed, so that it can be loaded anew.
signal unloading
## The game is itself replacing a scene that had agents. Its nodes are still in place.
signal replacing(scene: Node)
signal warmed_up

enum Stage {
	NO_SYNC,
	LOADING,  ## The scene will enter the tree in this frame.
	LOADED,
	WARMING_UP,  ## One paused tick lets deferred nodes and shapes reach the physics server.
	PLAYING,
	OVER,  ## Training has ended, and the game is quitting.
}

const _Episodes := preload("episodes.gd")
const _Roster := preload("roster.gd")
const _SceneLoader := preload("scene_loader.gd")

var stage := Stage.NO_SYNC

var _tree: SceneTree
var _episodes: _Episodes
var _roster: _Roster
var _loader: _SceneLoader
var _path := ""
## Kept, so that a reload reads no file.
var _packed: PackedScene
var _is_path_fixed := false
var _watched_id := 0
var _was_paused := false
var _is_quitting := false


func _init(tree: SceneTree, episodes: _Episodes, roster: _Roster) -> void:
	_tree = tree
	_episodes = episodes
	_roster = roster
	_loader = _SceneLoader.new(tree, episodes)
	tree.scene_changed.connect(_on_scene_changed)
	_before_exit_of(tree.root, func() -> void: _is_quitting = true)


func use_loader(loader: _SceneLoader) -> void:
	_loader = loader


## Has each reload go to this scene, such as a menu, and not to the one that has the agents.
func start_from(path: String) -> void:
	_path = path
	_is_path_fixed = true


## Call this as Sync enters the tree. Returns whether that is what the game was waiting for.
func note_sync() -> bool:
	if stage != Stage.LOADING:
		_loader.note_root()
	if stage != Stage.NO_SYNC:
		return false
	stage = Stage.LOADED
	return true


## Lets ticks run with no Sync. Returns false if there has been one.
func play_without_sync() -> bool:
	if stage != Stage.NO_SYNC:
		return false
	stage = Stage.PLAYING
	return true


func quit(exit_code: int) -> void:
	stage = Stage.OVER
	_tree.quit(exit_code)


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
	if is_start and not _is_path_fixed:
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


## Returns false if no scene was warming up.
func finish_warm_up() -> bool:
	if stage != Stage.WARMING_UP:
		return false
	stage = Stage.PLAYING
	_tree.paused = false
	_tree.paused = _was_paused
	_episodes.finish_loading()
	warmed_up.emit()
	return true


## Frees the current scene, and loads [param path] or else the agents' scene. The episodes of its
## agents do not count as ended by that.
func reload(path: String = "") -> void:
	stage = Stage.LOADING
	for agent in _episodes.agents:
		agent.rest()
	unloading.emit()
	_loader.unload()
	_roster.remove_absent()
	_path = path if path else _path
	if _packed == null or _packed.resource_path != _path:
		_packed = load(_path)
	_tree.paused = false
	_loader.load_scene(_packed)


func _on_scene_changed() -> void:
	if stage == Stage.LOADING:
		stage = Stage.LOADED


func _on_leaving(scene: Node) -> void:
	if not _is_quitting:
		_roster.leave_with(scene)
		if stage != Stage.LOADING:
			replacing.emit(scene)


## A node's last child leaves the tree before all the others. An internal one is hidden from games.
func _before_exit_of(node: Node, callback: Callable) -> void:
	var last := Node.new()
	last.tree_exiting.connect(callback)
	if node.is_node_ready():
		node.add_child(last, false, Node.INTERNAL_MODE_BACK)
	else:
		node.add_child.call_deferred(last, false, Node.INTERNAL_MODE_BACK)
