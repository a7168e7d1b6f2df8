extends RefCounted
## Keeps a list of the game's nodes of each kind, as they come and go.
##
## A node's kind is the scene that it came from, or else its script, or else the class of a
## body. A plain picture that is right under the scene's root goes by its name.

## Stands for the kinds that are not asked for, of things that can be touched.
const OTHER := "other"
const PARTS := &"_gdrl_parts"

var _by_kind := {}


## Returns "" for a node that is no thing of its own, such as a sprite.
static func kind_of(node: Node) -> String:
	if node.scene_file_path:
		return node.scene_file_path
	if node.get_script() != null:
		return node.get_script().resource_path
	if node is CollisionObject2D or node is CollisionObject3D:
		return node.get_class()
	var is_at_top := node.owner != null and node.owner == node.get_parent()
	is_at_top = is_at_top and node.owner.get_parent() is Window
	return str(node.name) if is_at_top and _is_picture(node) else ""


static func has_position(node: Node) -> bool:
	return node is Node2D or node is Node3D or node is Control


static func position_of(node: Node) -> Vector3:
	if node is Node3D:
		return node.global_position
	var at: Vector2 = node.global_position
	return Vector3(at.x, at.y, 0.0)


## Games also take a thing away by hiding or freeing its picture, or by turning its shape off.
static func is_there(node: Node) -> bool:
	if not node.is_inside_tree() or not node.is_visible_in_tree():
		return false
	if not node.has_meta(PARTS):
		node.set_meta(PARTS, _parts_of(node))
	for part: Variant in node.get_meta(PARTS):
		if not is_instance_valid(part) or not part.visible or part.get("disabled"):
			return false
	return true


static func can_be_touched(node: Node) -> bool:
	var is_solid := func(one: Node) -> bool:
		return one is CollisionObject2D or one is CollisionObject3D
	return is_solid.call(node) or node.get_children().any(is_solid)


static func is_shape(node: Node) -> bool:
	return node is CollisionShape2D or node is CollisionShape3D or node is CollisionPolygon2D


static func _is_picture(node: Node) -> bool:
	return node is Sprite2D or node is AnimatedSprite2D or node is MeshInstance3D


## Its only picture and its only shape, if it has just one of each and they are in use.
static func _parts_of(node: Node) -> Array:
	var pictures := []
	var shapes := []
	for child in node.get_children():
		if is_shape(child):
			shapes.append(child)
		elif _is_picture(child):
			pictures.append(child)
		elif child is Node3D and child.scene_file_path.get_extension() in ["glb", "gltf"]:
			pictures.append(child)
	var parts := (pictures if pictures.size() == 1 else []) + (shapes if shapes.size() == 1 else [])
	return parts.filter(func(part: Node) -> bool: return part.visible and not part.get("disabled"))


func _init(tree: SceneTree, kinds: Array) -> void:
	for kind: String in kinds:
		_by_kind[kind] = []
	for node in tree.root.find_children("*", "", true, false):
		_add(node)
	tree.node_added.connect(_add)


func of_kind(kind: String) -> Array:
	return _by_kind[kind]


func _add(node: Node) -> void:
	if not has_position(node):
		return
	var kind := kind_of(node)
	if not _by_kind.has(kind):
		# What comes with a scene has an owner, and was there to be discovered.
		if node.owner != null or kind.is_empty() or not can_be_touched(node):
			return
		kind = OTHER
	if _by_kind.has(kind) and not node.tree_exiting.is_connected(_remove):
		_by_kind[kind].append(node)
		node.tree_exiting.connect(_remove.bind(node, kind), CONNECT_ONE_SHOT)


func _remove(node: Node, kind: String) -> void:
	_by_kind[kind].erase(node)
