extends RefCounted
## Renders one viewport on demand, with every node at its current transform.

## The group of nodes whose moves the renderer learns of only at the end of a tick, unless it is
## told.
const DRAWN := &"_gdrl_drawn"
const FOLLOWED := &"_gdrl_followed"

static var _tree_id := 0


static func capture(viewport: SubViewport) -> Image:
	var tree := viewport.get_tree()
	if _tree_id != tree.get_instance_id():
		_tree_id = tree.get_instance_id()
		tree.root.find_children("*", "", true, false).map(_track)
		tree.node_added.connect(_track)
	tree.call_group(FOLLOWED, &"force_update_transform")
	tree.call_group(DRAWN, &"force_update_transform")
	var window := tree.root.get_viewport_rid()
	var mode := RenderingServer.viewport_get_update_mode(window)
	RenderingServer.viewport_set_update_mode(window, RenderingServer.VIEWPORT_UPDATE_DISABLED)
	viewport.render_target_update_mode = SubViewport.UPDATE_ONCE
	RenderingServer.force_draw(false)
	RenderingServer.viewport_set_update_mode(window, mode)
	return viewport.get_texture().get_image()


static func _track(node: Node) -> void:
	if node is RemoteTransform2D or node is RemoteTransform3D:
		node.add_to_group(FOLLOWED)
	elif node is VisualInstance3D or node is Camera3D or node.is_class("GridMap"):
		node.add_to_group(DRAWN)
	elif node is Light2D or node is LightOccluder2D:
		node.add_to_group(DRAWN)
