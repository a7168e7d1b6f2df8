extends Node
## Measures what in a game takes the time, for `gdrl bench`.
##
## Godot times nothing smaller than a whole frame. So the nodes of each script are given a process
## priority of their own, with a marker before them that reads the clock. That changes the order of
## the nodes, which is why only a game that is being measured has a profiler.

const _Scenes := preload("../runtime/scenes.gd")

## The environment variable with the file to write to.
const FILE_VARIABLE := "GDRL_PROFILE"
const FIRST_PRIORITY := 1 << 20
const LAST_PRIORITY := 1 << 30
## Not reported: the wait for the trainer, and the time between two markers with no node.
const WAITING := "waiting"
const MARKING := "marking"
const ANIMATED: Array[String] = [
	"AnimationMixer",
	"AnimatedSprite2D",
	"AnimatedSprite3D",
	"CPUParticles2D",
	"CPUParticles3D",
	"GPUParticles2D",
	"GPUParticles3D",
	"Skeleton2D",
	"Skeleton3D",
]

var _scenes: _Scenes
var _tree := Engine.get_main_loop() as SceneTree
## A part of the game is a script's path, or a word such as "physics".
var _part := WAITING
var _interrupted: Array[String] = []
var _since := 0
## By part.
var _usec := {}
var _laps := {}
var _priorities := {}
## By a node's script or class.
var _parts := {}


class _Marker:
	extends Node

	var _on_reached: Callable
	var _on_reached_in_physics: Callable

	func _init(priority: int, on_reached: Callable, on_reached_in_physics := on_reached) -> void:
		_on_reached = on_reached
		_on_reached_in_physics = on_reached_in_physics
		process_mode = PROCESS_MODE_ALWAYS
		process_priority = priority
		process_physics_priority = priority

	func _process(_delta: float) -> void:
		_on_reached.call()

	func _physics_process(_delta: float) -> void:
		_on_reached_in_physics.call()


func _init(scenes: _Scenes) -> void:
	_scenes = scenes
	_priority_of(MARKING)
	add_child(_Marker.new(LAST_PRIORITY, _switch_to.bind("engine"), _switch_to.bind("physics")))
	_assign_all(_tree.root)
	_tree.node_added.connect(_assign)
	_tree.physics_frame.connect(_switch_to.bind("engine"))
	_tree.process_frame.connect(_on_process_frame)
	_tree.root.add_child.call_deferred(self, false, INTERNAL_MODE_BACK)


## Counts the time until [method end] for that part.
func begin(part: String) -> void:
	_interrupted.append(_part)
	_switch_to(part)


func end() -> void:
	_switch_to(_interrupted.pop_back())


## Writes the microseconds of each part, less what its markers took.
func save() -> void:
	var marking: float = _usec.get(MARKING, 0) / float(_laps.get(MARKING, 1))
	var result := {}
	for part: String in _usec:
		if part not in [WAITING, MARKING]:
			result[part] = maxf(0.0, _usec[part] - marking * _laps[part])
	var file := FileAccess.open(OS.get_environment(FILE_VARIABLE), FileAccess.WRITE)
	if file != null:
		file.store_string(JSON.stringify(result))


func _switch_to(part: String) -> void:
	var now := Time.get_ticks_usec()
	var spent := _part if _part == WAITING or _scenes.is_playing() else "reloads"
	_usec[spent] = _usec.get(spent, 0) + now - _since
	_laps[spent] = _laps.get(spent, 0) + 1
	_part = part
	_since = now


func _on_process_frame() -> void:
	_switch_to("engine")
	# Timers come last in a frame, and the next one begins with the physics server's callbacks.
	_tree.create_timer(0.0).timeout.connect(_switch_to.bind("physics"))


func _assign_all(node: Node) -> void:
	_assign(node)
	for child in node.get_children():
		_assign_all(child)


func _assign(node: Node) -> void:
	var kind: Variant = node.get_script() if node.get_script() else node.get_class()
	if not _parts.has(kind):
		_parts[kind] = _part_of(node)
	# An order that the game has asked for is kept.
	if _parts[kind] and node.process_priority == 0 and node.process_physics_priority == 0:
		node.process_priority = _priority_of(_parts[kind])
		node.process_physics_priority = node.process_priority


func _part_of(node: Node) -> String:
	for method: String in ["_process", "_physics_process"]:
		if node.get_script() and node.has_method(method):
			return node.get_script().resource_path
	return "animation" if ANIMATED.any(node.is_class) else ""


func _priority_of(part: String) -> int:
	if not _priorities.has(part):
		_priorities[part] = FIRST_PRIORITY + 2 * _priorities.size()
		add_child.call_deferred(_Marker.new(_priorities[part] - 1, _switch_to.bind(part)))
	return _priorities[part]
