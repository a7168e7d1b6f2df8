@tool
extends RefCounted
## Reads physics layers for the sensors that query physics.


## Returns a mask for each layer in [param mask], lowest first.
static func split(mask: int) -> PackedInt64Array:
	var layers := PackedInt64Array()
	for bit in 32:
		if mask & (1 << bit):
			layers.append(1 << bit)
	return layers


static func of(collider: Object) -> int:
	if collider is TileMapLayer or collider is TileMap:
		var tiles: TileSet = collider.tile_set
		var layers := 0
		for index in tiles.get_physics_layers_count():
			layers |= tiles.get_physics_layer_collision_layer(index)
		return layers
	var own: Variant = collider.get("collision_layer") if collider != null else null
	return own if own is int else 0


static func warnings_for(sensor: Node, mask: int) -> PackedStringArray:
	if mask == 0:
		return ["It sees nothing: its mask has no layer."]
	if not (sensor.collide_with_areas or sensor.collide_with_bodies):
		return ["It sees nothing: turn on Collide With Bodies or Collide With Areas."]
	return []


## Frees the node for each ray or cell that Godot RL Agents saved into the scene. They would only
## cost time.
static func free_leftovers(sensor: Node, pattern: String, type: String) -> void:
	if not Engine.is_editor_hint():
		for child in sensor.find_children("*", type, false):
			if child.name.match(pattern) or child.name.match("?%s?*" % type):
				child.queue_free()
