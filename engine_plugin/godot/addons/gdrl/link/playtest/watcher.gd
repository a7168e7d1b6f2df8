extends RefCounted
## Writes the game's states to the journal, for the part of a rollout that is not a known route.

const _Census := preload("census.gd")
const _Journal := preload("journal.gd")
const _Screen := preload("screen.gd")
const _Survey := preload("survey.gd")
const _Things := preload("../../bot/things.gd")
const _Variables := preload("variables.gd")

static var _level_scene := RegEx.create_from_string(r"(?i)(level|stage|room)[^/]*\.t?scn$")
static var _level_variable := RegEx.create_from_string(
	r"(?i)^_?(current_?)?(level|stage|room|world)_?(pack|set)?_?(id|index|name|no|number)?$"
)

## Null while there is none.
var player: Node
var screen := _Screen.new()
## Whether the game has loaded the same scene anew, or has gone from play to a known menu.
var has_round_ended := false
## Whether the player is beyond the box that the request gives for this level.
var has_escaped := false

var _tree: SceneTree
var _journal: _Journal
var _request: Dictionary
var _variables: _Variables
var _arrivals: Array
## The scenes that the journal need not name.
var _known_scenes := {}
var _level_nodes: Array[Node] = []
## By variable, of the scene's root or an autoload: the number or name of the level.
var _level_names := {}
var _level := ""
var _scene_id := 0
var _scene_path := ""
var _loads := 0
var _has_played := false
## The areas that have come since the last sample, and the names of those that are still sought.
var _new_areas := []
var _sought := {}
var _flags := {}
var _first_count: int
var _first_orphans: int


func _init(tree: SceneTree, request: Dictionary, journal: _Journal, orphans: int) -> void:
	_tree = tree
	_request = request
	_journal = journal
	_variables = _Variables.new(request.ignored, request.grid)
	for path: String in request.known_scenes:
		_known_scenes[path] = true
	_first_orphans = orphans
	_first_count = node_count()
	_arrivals = tree.root.find_children("*", "", true, false)
	tree.node_added.connect(_on_node_added)


func node_count() -> int:
	return _tree.get_node_count() + _Census.orphans() - _first_orphans


## [param agent] is the controller that the game itself has for its player, if any.
func sample(agent: Node) -> void:
	# Between two scenes, there is no telling which level this is.
	if _tree.current_scene == null and _journal.tick() == _request.watch_from:
		return
	for node: Variant in _arrivals:
		if is_instance_valid(node) and node.is_inside_tree():
			_add(node)
	_arrivals = []
	if not is_instance_valid(player) or not player.is_inside_tree():
		_find_player(agent)
	var changes := {}
	_variables.read(player, changes)
	screen.read(changes)
	var was_level := _level
	_follow_scene(changes)
	_has_played = _has_played or player != null
	has_round_ended = (
		has_round_ended or (_has_played and player == null and _level in _request.menus)
	)
	_note(changes, "@level", _level)
	_note(changes, "@loads", _loads)
	_note(changes, "@paused", _tree.paused or Engine.time_scale == 0.0)
	_note(changes, "@unseen", player != null and not player.is_visible_in_tree())
	_note(changes, "@off_screen", player is CanvasItem and _is_off_screen(player))
	var at := _Things.position_of(player) if player != null else Vector3.INF
	var position := [snappedf(at.x, 0.01), snappedf(at.y, 0.01), snappedf(at.z, 0.01)]
	position.resize(0 if not at.is_finite() else (3 if player is Node3D else 2))
	_journal.write("sample", [position, node_count(), changes])
	if position and _request.fences.has(_level):
		var box: Array = _request.fences[_level]
		for axis in position.size():
			has_escaped = (
				has_escaped or at[axis] < box[axis] or at[axis] > box[axis] + box[3 + axis]
			)
	if _level == was_level and player != null and _level not in _request.surveyed:
		_request.surveyed.append(_level)
		survey()
		_new_areas = _tree.root.find_children("*", "Area" + _dimensions(), true, false)
	if _new_areas and player != null:
		_seek_areas()


func survey() -> void:
	var view := _tree.root.get_visible_rect().size
	if player is CanvasItem:
		view = player.get_viewport_rect().size / player.get_canvas_transform().get_scale()
	var result := _Survey.new(_tree.root, player).result()
	result.merge({"level": _level, "is_3d": player is Node3D, "view": [view.x, view.y]})
	result["player_kind"] = _Things.kind_of(player) if player != null else ""
	_journal.write("survey", result)
	if not _request.sought.has(_level):
		_request.sought[_level] = result.areas.map(func(area: Array) -> String: return area[0])


func take_census() -> void:
	var present := player if is_instance_valid(player) and player.is_inside_tree() else null
	_journal.write("census", _Census.take(_tree.root, present, _first_orphans))


## How many more nodes there are than when the watching began.
func growth() -> int:
	return node_count() - _first_count


func _add(node: Node) -> void:
	# One that has left and come back within a step is listed twice.
	if node.tree_exiting.is_connected(_on_node_leaving):
		return
	var kind := _Things.kind_of(node)
	if kind.contains("addons/gdrl/") or not (kind or node is Control):
		return
	node.tree_exiting.connect(_on_node_leaving.bind(node), CONNECT_ONE_SHOT)
	if node is Control:
		screen.add(node)
	elif node is Area2D or node is Area3D:
		_new_areas.append(node)
	if kind:
		_variables.add(node, kind)
	if node.scene_file_path and node is not Control and _level_scene.search(kind):
		if node is not CollisionObject2D and node is not CollisionObject3D:
			_level_nodes.append(node)
	if node.scene_file_path and not _known_scenes.has(kind):
		_known_scenes[kind] = true
		_note_scene(kind)


func _note_scene(path: String) -> void:
	var packed := load(path) as PackedScene
	var state := packed.get_state() if packed != null else null
	while state != null:
		_journal.write("scene", state.get_path())
		state = state.get_base_scene_state()


func _find_player(agent: Node) -> void:
	player = _tree.root.get_node_or_null(_request.player) if _request.player else null
	if player == null:
		player = _variables.first_of(_request.player_kind)
	if player == null and agent != null:
		var parent := agent.get_parent()
		player = parent if parent is CollisionObject2D or parent is CollisionObject3D else agent
	if player != null and not _Things.has_position(player):
		player = null
	for part: Node in [player] + player.find_children("*", "", true, false) if player else []:
		if part.has_signal(&"area_entered") and not part.area_entered.is_connected(_reach):
			part.area_entered.connect(_reach)


## A level is a scene, perhaps inside the current one, together with any number that names it.
func _follow_scene(changes: Dictionary) -> void:
	var scene := _tree.current_scene
	if scene == null:
		return
	if scene.get_instance_id() != _scene_id:
		has_round_ended = has_round_ended or scene.scene_file_path == _scene_path
		_loads += 1
		_scene_id = scene.get_instance_id()
		_scene_path = scene.scene_file_path
	for name: String in changes:
		if _level_variable.search(name.get_slice(":", name.get_slice_count(":") - 1)):
			var holder := _variables.first_of(name.rsplit(":", true, 1)[0])
			_level_names.erase(name)
			var is_name := changes[name] != null and not str(changes[name]).contains("://")
			if is_name and holder != null and holder.get_parent() == _tree.root:
				_level_names[name] = str(changes[name])
				_level_names.sort()
	var inner := _level_nodes.filter(func(node: Node) -> bool: return node != scene)
	_level = inner[0].scene_file_path if inner.size() == 1 else _scene_path
	if _level_names:
		_level += " (%s)" % ", ".join(_level_names.values())


func _seek_areas() -> void:
	var names: Array = _request.sought.get(_level, [])
	for area: Variant in _new_areas if names else []:
		if is_instance_valid(area) and area.is_inside_tree() and not _sought.has(area):
			var name := _Survey.name_of(area)
			if name in names:
				_sought[area] = [_level, name]
				area.body_entered.connect(_on_area_entered.bind(area))
				area.area_entered.connect(_on_area_entered.bind(area))
	_new_areas = []


func _on_area_entered(node: Node, area: Node) -> void:
	if is_instance_valid(player) and (node == player or player.is_ancestor_of(node)):
		_reach(area)


func _reach(area: Node) -> void:
	if _sought.has(area):
		_journal.write("reached", _sought[area])
		_sought.erase(area)


func _is_off_screen(item: CanvasItem) -> bool:
	var view := item.get_viewport_rect()
	return not view.grow(view.size.y / 4.0).has_point(
		item.get_global_transform_with_canvas().origin
	)


func _dimensions() -> String:
	return "3D" if player is Node3D else "2D"


func _note(changes: Dictionary, name: String, value: Variant) -> void:
	if not is_same(_flags.get(name), value):
		_flags[name] = value
		changes[name] = value


func _on_node_added(node: Node) -> void:
	_arrivals.append(node)


func _on_node_leaving(node: Node) -> void:
	_level_nodes.erase(node)
