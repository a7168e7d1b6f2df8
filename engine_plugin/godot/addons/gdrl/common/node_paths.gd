extends RefCounted
## Paths that find the same node in every run of a game.
##
## Godot's own names, such as @Node@12, count all nodes that there have ever been. Here such a node
## is named by its scene or class and its place among its like, as in @Button@2.


static func node_at(path: String) -> Node:
	var node: Node = Engine.get_main_loop().root
	for part in path.trim_prefix("/root/").split("/"):
		if node == null or not part.begins_with("@"):
			node = node.get_node_or_null(part) if node != null else null
			continue
		var place := maxi(part.get_slice("@", 2).to_int(), 1)
		node = _unnamed_in(node, part.get_slice("@", 1)).slice(place - 1, place).pop_back()
	return node


static func path_of(node: Node) -> String:
	var parent := node.get_parent()
	if parent == null:
		return "/root"
	var part := str(node.name)
	if part.begins_with("@"):
		part = "@%s@%d" % [_type_of(node), _unnamed_in(parent, _type_of(node)).find(node) + 1]
	return path_of(parent).path_join(part)


static func _unnamed_in(parent: Node, type: String) -> Array:
	var is_alike := func(child: Node) -> bool:
		return child.name.begins_with("@") and _type_of(child) == type
	return parent.get_children().filter(is_alike)


static func _type_of(node: Node) -> String:
	return node.scene_file_path.get_file() if node.scene_file_path else node.get_class()
