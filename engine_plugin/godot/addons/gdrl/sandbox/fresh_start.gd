extends "../runtime/scene_loader.gd"
## Replaces the scene of a game that trains, by starting the whole game afresh.

## Nothing of the last episode is left, and the game is about to start again.
signal cleared

const _Roster := preload("../runtime/roster.gd")
const _Sandbox := preload("sandbox.gd")
const _Settings := preload("../runtime/settings.gd")

var _roster: _Roster
var _sandbox: _Sandbox


func _init(tree: SceneTree, episodes: _Episodes, roster: _Roster, sandbox: _Sandbox) -> void:
	super(tree, episodes)
	_roster = roster
	_sandbox = sandbox


func unload() -> void:
	_sandbox.stop_game(_Settings.kept_autoloads)


## It waits until the old game's deferred calls have run.
func load_scene(scene: PackedScene) -> void:
	_tree.process_frame.connect(_start.bind(scene), CONNECT_ONE_SHOT)


func _start(scene: PackedScene) -> void:
	_sandbox.clear_game()
	_roster.remove_absent()
	cleared.emit()
	_tree.paused = false
	# A physics world remembers its contacts, so only a new one repeats an episode exactly.
	var old_world := _tree.root.world_3d  # The renderer needs it until the new one is in place.
	var world := World3D.new()
	world.fallback_environment = old_world.fallback_environment
	_tree.root.world_3d = world
	_tree.root.world_2d = World2D.new()
	_sandbox.start_game(scene, _episodes.start_loading())
