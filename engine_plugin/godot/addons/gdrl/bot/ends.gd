extends RefCounted
## Tells when a described game's round is over.

const _Choices := preload("choices.gd")
const _PropertyPath := preload("../common/property_path.gd")
const _Things := preload("things.gd")

## An ending that the description does not list earns nothing.
const UNLISTED := {"reward": 0.0}
const STILL_SECONDS := 1.0

var _tree: SceneTree
var _entries: Array
var _choices: _Choices
var _scene_id: int
var _scene_path: String
## The entries that have to be looked at in each tick, and the property that each names, or null.
var _polled: Array[Dictionary] = []
var _properties: Array[_PropertyPath] = []
## By a node that may respawn: where it began, where it was a tick ago, and its step to there.
var _tracks := {}


func _init(tree: SceneTree, entries: Array) -> void:
	_tree = tree
	_entries = entries
	_choices = _Choices.new(tree)
	_scene_id = tree.current_scene.get_instance_id()
	_scene_path = tree.current_scene.scene_file_path
	for entry: Dictionary in entries:
		if entry.when not in ["reload", "scene", "pause"]:
			_polled.append(entry)
			_properties.append(_PropertyPath.new(entry.when) if entry.when[0] == "/" else null)


## Call this at each tick. Returns the entry that has come true, or nothing.
func find(player: Node, seconds: float, still_seconds: float) -> Dictionary:
	var scene := _tree.get_current_scene()
	if scene == null:
		return {}
	if scene.get_instance_id() != _scene_id:
		return _entry_for("reload" if scene.scene_file_path == _scene_path else "scene")
	for index in _polled.size():
		var property := _properties[index]
		if property == null:
			if _has_come(_polled[index], player, still_seconds):
				return _polled[index]
		elif property.has_changed() and _holds(_polled[index], property.number()):
			return _polled[index]
	return {} if _choices.advance(seconds) else _entry_for("pause")


func lists(when: String) -> bool:
	return _entry_for(when).has("when")


func is_same_scene() -> bool:
	return _tree.current_scene != null and _tree.current_scene.get_instance_id() == _scene_id


func _entry_for(when: String) -> Dictionary:
	var at := _entries.find_custom(func(entry: Dictionary) -> bool: return entry.when == when)
	return _entries[at] if at >= 0 else UNLISTED


func _holds(entry: Dictionary, value: float) -> bool:
	if entry.has("at_most"):
		return value <= entry.at_most
	return value == float(entry.get("equals", true))


func _has_come(entry: Dictionary, player: Node, still_seconds: float) -> bool:
	match entry.when:
		"player_gone":
			return player == null
		"player_stopped":
			return player != null and _is_stopped(player)
		"still":
			return still_seconds >= STILL_SECONDS
		"respawn":
			return _has_respawned(_tree.root.get_node_or_null(entry.of))
	return false


func _is_stopped(player: Node) -> bool:
	if player.process_mode == Node.PROCESS_MODE_DISABLED:
		return true
	return not player.is_processing() and not player.is_physics_processing()


## Whether it has leapt back to where it began.
func _has_respawned(node: Node) -> bool:
	if node == null or not _Things.has_position(node):
		return false
	var at := _Things.position_of(node)
	var track: Array = _tracks.get_or_add(node, [at, at, INF])
	var leap := at.distance_to(track[1])
	var has_leapt: bool = leap > 8.0 * track[2] and at.distance_to(track[0]) < leap / 2.0
	track[1] = at
	track[2] = leap if leap > 0.0 else track[2]
	return has_leapt
