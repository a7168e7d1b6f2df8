extends RefCounted
## Makes the physics server see at once what a reset has moved.
##
## Left alone, it learns of a moved body at the end of the tick, and moves a CharacterBody only
## after testing overlaps at its old place. Rays would then read the last episode's world, and
## areas would report its contacts to the new one.

const COLLIDERS := &"_gdrl_colliders"
const CHARACTERS := &"_gdrl_characters"

var _tree: SceneTree
var _characters: Array[Node] = []
var _places := []


func _init(tree: SceneTree) -> void:
	_tree = tree
	for node in tree.root.find_children("*", "", true, false):
		_track(node)
	tree.node_added.connect(_track)


func before_reset() -> void:
	_characters = _tree.get_nodes_in_group(CHARACTERS)
	_places.resize(_characters.size())
	for index in _characters.size():
		_places[index] = _characters[index].global_transform


func after_reset() -> void:
	_tree.call_group(COLLIDERS, &"force_update_transform")
	for index in _characters.size():
		if is_instance_valid(_characters[index]) and _characters[index].is_inside_tree():
			if _characters[index].global_transform != _places[index]:
				_place(_characters[index])


func _track(node: Node) -> void:
	if node is CollisionObject2D or node is CollisionObject3D or node.is_class("CSGShape3D"):
		node.add_to_group(COLLIDERS)
		if node is CharacterBody2D or node is CharacterBody3D:
			node.add_to_group(CHARACTERS)


## A static body is moved at once, so the character is one for a moment.
func _place(body: Node) -> void:
	var rid: RID = body.get_rid()
	var place: Variant = body.global_transform
	if body is CharacterBody2D:
		var mode := PhysicsServer2D.body_get_mode(rid)
		PhysicsServer2D.body_set_mode(rid, PhysicsServer2D.BODY_MODE_STATIC)
		PhysicsServer2D.body_set_state(rid, PhysicsServer2D.BODY_STATE_TRANSFORM, place)
		PhysicsServer2D.body_set_mode(rid, mode)
		PhysicsServer2D.body_set_state(rid, PhysicsServer2D.BODY_STATE_TRANSFORM, place)
	else:
		var mode := PhysicsServer3D.body_get_mode(rid)
		PhysicsServer3D.body_set_mode(rid, PhysicsServer3D.BODY_MODE_STATIC)
		PhysicsServer3D.body_set_state(rid, PhysicsServer3D.BODY_STATE_TRANSFORM, place)
		PhysicsServer3D.body_set_mode(rid, mode)
		PhysicsServer3D.body_set_state(rid, PhysicsServer3D.BODY_STATE_TRANSFORM, place)
