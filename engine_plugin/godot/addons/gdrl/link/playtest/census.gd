extends RefCounted
## Counts the nodes that the game has spawned, for a playtest to see whether any pile up.

const _Survey := preload("survey.gd")
const _Things := preload("../../bot/things.gd")

const ORPHANS := "nodes outside the tree"
const MOST_ORPHANS := 5000


static func orphans() -> int:
	return int(Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT))


## Returns two numbers by kind: how many there are, and how many of them are out of play, since
## nothing of them shows or they are far outside the world.
static func take(root: Window, player: Node, earlier_orphans: int) -> Dictionary:
	var world := _Survey.new(root, player).bounds
	if player != null:
		world = world.expand(_Things.position_of(player))
	var view := root.get_visible_rect().size.length()
	world = world.grow(50.0 if player is Node3D else view)
	var counts := {ORPHANS: [orphans() - earlier_orphans, orphans() - earlier_orphans]}
	for node in root.find_children("*", "", true, false):
		if node.owner != null or node.get_parent() == root:
			continue
		var count: Array = counts.get_or_add(_kind_of(node), [0, 0])
		var is_far := _Things.has_position(node) and not world.has_point(_Things.position_of(node))
		count[0] += 1
		count[1] += int(is_far or not _shows(node))
	return counts


## The kind that most of them are of. Only a debug build can tell.
static func kind_of_orphans() -> String:
	var counts := {"": 0}
	for id in Node.get_orphan_node_ids().slice(0, MOST_ORPHANS):
		var node := instance_from_id(id) as Node
		if node != null and node.get_parent() == null:
			counts[_kind_of(node)] = counts.get(_kind_of(node), 0) + 1
	return counts.find_key(counts.values().max())


static func _kind_of(node: Node) -> String:
	return _Things.kind_of(node) if _Things.kind_of(node) else node.get_class()


static func _shows(node: Node) -> bool:
	if node.get("visible") == false:
		return false
	if node is CPUParticles2D or node is GPUParticles2D:
		return node.emitting and not node.one_shot
	if node is CPUParticles3D or node is GPUParticles3D:
		return node.emitting and not node.one_shot
	var is_bare := node.get_class() in ["Node2D", "Marker2D", "Control"] or _Things.is_shape(node)
	if node is VisualInstance3D or node.has_method("_draw"):
		return true
	if node is CanvasItem and node is not CollisionObject2D and not is_bare:
		return node is not AudioStreamPlayer2D
	return node.get_children().any(_shows)
