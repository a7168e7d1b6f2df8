extends RefCounted
## Checks the expressions that must never be true. Its public methods are what they can call.

const _Journal := preload("journal.gd")

var _tree: SceneTree
var _journal: _Journal
var _autoloads := PackedStringArray()
## By its text: each that has not been broken in this rollout.
var _expressions: Dictionary[String, Expression] = {}
var _evaluated := {}


func _init(tree: SceneTree, texts: Array, journal: _Journal) -> void:
	_tree = tree
	_journal = journal
	for child in tree.root.get_children():
		if ProjectSettings.has_setting("autoload/" + child.name):
			_autoloads.append(child.name)
	for text: String in texts:
		_expressions[text] = Expression.new()
		if _expressions[text].parse(text, _autoloads) != OK:
			journal.write("bad_rule", [text, _expressions[text].get_error_text()])
			_expressions.erase(text)


## A rule about a node that is not there has no value, and so is not broken.
func check() -> void:
	var inputs := Array(_autoloads).map(_tree.root.get_node_or_null)
	for text: String in _expressions.keys():
		var value: Variant = _expressions[text].execute(inputs, self, false)
		if _expressions[text].has_execute_failed():
			continue
		if not _evaluated.has(text):
			_evaluated[text] = true
			_journal.write("evaluated", text)
		if value:
			_journal.write("rule", text)
			_expressions.erase(text)


func get_tree() -> SceneTree:
	return _tree


func get_node(path: String) -> Node:
	var scene: Node = _tree.current_scene if _tree.current_scene != null else _tree.root
	return scene.get_node_or_null(path)


func get_node_or_null(path: String) -> Node:
	return get_node(path)


func has_node(path: String) -> bool:
	return get_node(path) != null
