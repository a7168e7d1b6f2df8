extends RefCounted
## Notes the ticks that take far longer than the rest, unless a scene has loaded in them.

const _Journal := preload("journal.gd")

## Three frames at 60 a second.
const LEAST_USEC := 50_000
const TIMES_THE_USUAL := 20
## A tick that adds or frees this share of the nodes has loaded something.
const LOADED_SHARE := 0.25

var _tree: SceneTree
var _journal: _Journal
var _began := Time.get_ticks_usec()
var _usual := 1000.0
var _nodes: int
var _scene: Variant


func _init(tree: SceneTree, journal: _Journal) -> void:
	_tree = tree
	_journal = journal
	_nodes = tree.get_node_count()
	_scene = tree.current_scene


## Takes the time since that microsecond off the running tick.
func discount_since(usec: int) -> void:
	_began += Time.get_ticks_usec() - usec


func on_frame_began() -> void:
	var now := Time.get_ticks_usec()
	var usec := now - _began
	var nodes := _tree.get_node_count()
	if usec > LEAST_USEC and usec > TIMES_THE_USUAL * _usual:
		var has_loaded := absi(nodes - _nodes) > LOADED_SHARE * mini(nodes, _nodes)
		if not has_loaded and is_instance_valid(_scene) and _scene == _tree.current_scene:
			_journal.write("slow", [usec, _usual])
	_usual += (minf(usec, 3.0 * _usual) - _usual) / 16.0
	_began = now
	_nodes = nodes
	_scene = _tree.current_scene
