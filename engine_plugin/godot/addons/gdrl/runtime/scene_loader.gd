extends RefCounted
## Replaces the scene of a game that no trainer plays. The autoloads, the saves and all else are the
## player's, and stay.

const _Episodes := preload("episodes.gd")
const _Properties := preload("../common/properties.gd")

var _tree: SceneTree
var _episodes: _Episodes
## The root's children as the agents' scene first entered the tree.
var _permanent: Array[Node] = []


func _init(tree: SceneTree, episodes: _Episodes) -> void:
	_tree = tree
	_episodes = episodes


## Call this before the game has added to the root for its scene.
func note_root() -> void:
	_permanent = _tree.root.get_children()


func unload() -> void:
	_tree.unload_current_scene()
	_free_strays()


func load_scene(scene: PackedScene) -> void:
	Engine.time_scale = 1.0
	_episodes.start_loading()
	_tree.change_scene_to_packed(scene)


## Frees bullets and the like, which games often add to the root, unless an autoload holds them.
func _free_strays() -> void:
	var strays := _tree.root.get_children().filter(_is_stray)
	for node in _permanent if strays else ([] as Array[Node]):
		if is_instance_valid(node):
			var held := _Properties.objects_held_by(node)
			strays = strays.filter(func(stray: Node) -> bool: return stray not in held)
	for stray: Variant in strays:
		if is_instance_valid(stray):
			stray.free()


func _is_stray(node: Node) -> bool:
	return (node is Node2D or node is Node3D) and node not in _permanent
