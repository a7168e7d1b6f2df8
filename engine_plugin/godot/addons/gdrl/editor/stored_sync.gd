@tool
extends RefCounted
## A scene's Sync node as its files store it. Reading it runs none of the game's scripts.

const _SceneChecks := preload("../scene_checks.gd")
const _StoredSync := preload("stored_sync.gd")

## Those that are stored, with the overrides of every scene that inherits or instances the node.
var properties := {}

## From the scene's root.
var _path := ""


## Returns null if the scene has no Sync node.
static func of(scene: String) -> _StoredSync:
	var packed := load(scene) as PackedScene if ResourceLoader.exists(scene) else null
	return _among(packed.get_state()) if packed != null else null


static func _among(state: SceneState) -> _StoredSync:
	var found: _StoredSync
	for node in state.get_node_count():
		var path := str(state.get_node_path(node)).simplify_path()
		var own := _properties_of(state, node)
		if found == null and state.get_node_instance(node) != null:
			found = _among(state.get_node_instance(node).get_state())
			if found != null:
				found._path = path.path_join(found._path).simplify_path()
		if found == null and _SceneChecks.derives(own.get("script"), "Sync"):
			found = _StoredSync.new()
			found._path = path
		if found != null and found._path == path:
			found.properties.merge(own, true)
	return found


static func _properties_of(state: SceneState, node: int) -> Dictionary:
	var own := {}
	for index in state.get_node_property_count(node):
		own[state.get_node_property_name(node, index)] = state.get_node_property_value(node, index)
	return own
