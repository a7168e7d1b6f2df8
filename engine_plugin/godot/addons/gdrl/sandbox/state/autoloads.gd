extends RefCounted
## Starts the autoloads afresh, in the order of a launch, and clears what else is under the root.
##
## In a launch, each _ready() of an autoload finds the others and the scene in the tree already, and
## runs before any of the scene's.

signal warning(message: String)

const _Autoload := preload("autoload.gd")
const _Connections := preload("connections.gd")
const _GameScripts := preload("../scripts/game_scripts.gd")

const HAS_THREAD := (
	"The autoload %s keeps its state from one episode to the next, since a thread of its own never "
	+ "ends.\nEnd the thread in its _exit_tree(), or name it in Sync.kept_autoloads."
)

var _root: Window
var _all: Array[_Autoload] = []
var _fresh: Array[_Autoload] = []
var _not_resettable := PackedStringArray()
var _kept: Array[Node] = []


func _init(root: Window, scripts: _GameScripts) -> void:
	_root = root
	for setting in ProjectSettings.get_property_list():
		if setting.name.begins_with("autoload/"):
			var node := root.get_node_or_null(setting.name.get_slice("/", 1))
			var path: String = ProjectSettings.get_setting(setting.name).trim_prefix("*")
			if node != null and _is_ours(node, scripts):
				_kept.append(node)
			elif node != null:
				_all.append(_Autoload.new(node, load(path)))


## Chooses those that [method strip] leaves alone, and returns them.
func keep(names: PackedStringArray) -> Array[Node]:
	_all = _all.filter(func(autoload: _Autoload) -> bool: return is_instance_valid(autoload.node))
	names = names + _not_resettable
	_fresh = _all.filter(func(autoload: _Autoload) -> bool: return str(autoload.name) not in names)
	var kept := _kept.duplicate()
	for autoload in _all:
		if autoload not in _fresh:
			kept.append(autoload.node)
	return kept


## Frees what the game has added to the root, except for what is in [param spared].
func clear_root(spared: Array) -> void:
	spared = spared + _all.map(func(autoload: _Autoload) -> Node: return autoload.node)
	for node: Variant in _root.get_children():
		if is_instance_valid(node) and node not in spared:
			node.free()


func stop() -> void:
	for autoload in _fresh:
		autoload.process_mode = autoload.node.process_mode
		autoload.node.process_mode = Node.PROCESS_MODE_DISABLED


func strip(connections: _Connections, spared: Array) -> void:
	var held := []
	var last_first := _fresh.duplicate()
	last_first.reverse()
	for autoload: _Autoload in last_first:
		if not autoload.leave():
			_keep_for_good(autoload)
			connections.kept.append(autoload.node)
	for autoload in _fresh:
		held.append_array(autoload.strip(connections))
	clear_root(spared)
	spared = spared + _all.map(func(autoload: _Autoload) -> Node: return autoload.node)
	for one: Variant in held:
		# Such as a pool of bullets, which nothing else would ever free.
		if is_instance_valid(one) and one is Node and one != _root and one not in spared:
			if one.get_parent() == null and not one.is_queued_for_deletion():
				one.free()


func build() -> void:
	for autoload in _fresh:
		autoload.build()


## Call this when the scene has been instantiated, and before it enters the tree.
func enter() -> void:
	for autoload in _fresh:
		# Children would get their _ready() as they enter, so such an autoload enters later.
		if autoload.node.get_child_count() == 0:
			_add(autoload)
	_root.child_entered_tree.connect(_on_entered)


func _keep_for_good(autoload: _Autoload) -> void:
	_fresh.erase(autoload)
	_not_resettable.append(autoload.name)
	autoload.node.process_mode = autoload.process_mode
	_add(autoload)
	warning.emit(HAS_THREAD % autoload.name)


func _on_entered(scene: Node) -> void:
	if scene == _root.get_tree().current_scene:
		_root.child_entered_tree.disconnect(_on_entered)
		var first := Node.new()
		first.ready.connect(_make_ready)
		scene.add_child(first, false, Node.INTERNAL_MODE_FRONT)


func _make_ready() -> void:
	for autoload in _fresh:
		if autoload.node.is_inside_tree():
			autoload.node.notification(Node.NOTIFICATION_READY)
			autoload.node.ready.emit()
		else:
			autoload.node.request_ready()
			_add(autoload)


func _add(autoload: _Autoload) -> void:
	_root.add_child(autoload.node)
	var is_inside := func(other: _Autoload) -> bool: return other.node.is_inside_tree()
	_root.move_child(autoload.node, _all.filter(is_inside).find(autoload))


## A Sync or a controller that is an autoload itself has a life of its own.
func _is_ours(node: Node, scripts: _GameScripts) -> bool:
	var script: Script = node.get_script()
	while scripts.is_the_games(script):
		script = script.get_base_script()
	return script != null
