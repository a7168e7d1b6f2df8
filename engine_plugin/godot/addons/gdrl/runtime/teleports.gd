extends RefCounted
## Makes the physics server see at once what a reset has moved.
##
## Left alone, it learns of a moved body at the end of the tick, and moves a CharacterBody only
## after testing overlaps at its old place. Rays would then read the last episode's world, and
## areas would report its contacts to the new one.

const COLLIDERS := &"_gdrl_colliders"
const MOVERS := &"_gdrl_movers"

var _tree: SceneTree
var _movers: Array[Node] = []
var _places := []
var _is_threaded: bool = (
	ProjectSettings.get_setting("physics/2d/run_on_separate_thread")
	or ProjectSettings.get_setting("physics/3d/run_on_separate_thread")
)


func _init(tree: SceneTree) -> void:
	_tree = tree
	for node in tree.root.find_children("*", "", true, false):
		_track(node)
	tree.node_added.connect(_track)


func before_reset() -> void:
	_movers = _tree.get_nodes_in_group(MOVERS)
	_places.resize(_movers.size())
	for index in _movers.size():
		_places[index] = _movers[index].global_transform


func after_reset() -> void:
	_tree.call_group(COLLIDERS, &"force_update_transform")
	for index in _movers.size():
		if is_instance_valid(_movers[index]) and _movers[index].is_inside_tree():
			if _movers[index].global_transform != _places[index]:
				_place(_movers[index])
	# Physics on a thread of its own only queues what it is told. A question waits for the queue.
	if _is_threaded:
		PhysicsServer2D.space_is_active(_tree.root.world_2d.space)
		PhysicsServer3D.space_is_active(_tree.root.world_3d.space)


func _track(node: Node) -> void:
	if node is CollisionObject2D or node is CollisionObject3D or node.is_class("CSGShape3D"):
		node.add_to_group(COLLIDERS)
		# A RigidBody2D silently drops a new position unless its transform has been read.
		if node is CharacterBody2D or node is CharacterBody3D or node is RigidBody2D:
			node.add_to_group(MOVERS)


## Teleports a character by making it static for a moment, since a static body moves at once.
func _place(body: Node) -> void:
	var rid: RID = body.get_rid()
	var place: Variant = body.global_transform
	if body is CharacterBody2D:
		var mode := PhysicsServer2D.body_get_mode(rid)
		PhysicsServer2D.body_set_mode(rid, PhysicsServer2D.BODY_MODE_STATIC)
		PhysicsServer2D.body_set_state(rid, PhysicsServer2D.BODY_STATE_TRANSFORM, place)
		PhysicsServer2D.body_set_mode(rid, mode)
		PhysicsServer2D.body_set_state(rid, PhysicsServer2D.BODY_STATE_TRANSFORM, place)
	elif body is CharacterBody3D:
		var mode := PhysicsServer3D.body_get_mode(rid)
		PhysicsServer3D.body_set_mode(rid, PhysicsServer3D.BODY_MODE_STATIC)
		PhysicsServer3D.body_set_state(rid, PhysicsServer3D.BODY_STATE_TRANSFORM, place)
		PhysicsServer3D.body_set_mode(rid, mode)
		PhysicsServer3D.body_set_state(rid, PhysicsServer3D.BODY_STATE_TRANSFORM, place)
