extends RefCounted
## Disconnects the game's callbacks and waiting coroutines from objects that outlast an episode.

const _GameScripts := preload("../scripts/game_scripts.gd")

## The autoloads whose callbacks stay, with those of their children.
var kept: Array[Node] = []

var _scripts: _GameScripts
## By class and script: the names of the signals.
var _signals := {}


## Disconnects what calls the methods and lambdas of [param object].
static func cut_to(object: Object) -> void:
	for connection in object.get_incoming_connections():
		if not _is_the_engines(connection.callable):
			if connection.signal.is_connected(connection.callable):
				connection.signal.disconnect(connection.callable)


static func _is_the_engines(callable: Callable) -> bool:
	return callable.is_custom() and str(callable).contains("::") and not _is_scripted(callable)


static func _is_scripted(callable: Callable) -> bool:
	var text := str(callable)
	return text.contains("(lambda)") or text.contains("lambda>") or text.contains(".gd")


func _init(scripts: _GameScripts) -> void:
	_scripts = scripts


## With [param is_game_owned], all that listens is the game's doing, whatever its class.
func cut_from(source: Object, is_game_owned: bool = false) -> void:
	var key := [source.get_class(), source.get_script()]
	if not _signals.has(key):
		_signals[key] = source.get_signal_list().map(
			func(one: Dictionary) -> StringName: return one.name
		)
	for name: StringName in _signals[key].filter(source.has_connections):
		for connection in source.get_signal_connection_list(name):
			if _is_left_over(connection.callable, is_game_owned):
				if source.is_connected(name, connection.callable):
					source.disconnect(name, connection.callable)


func _is_left_over(callable: Callable, is_game_owned: bool) -> bool:
	var target := callable.get_object()
	if target == null:
		return false
	if target.get_class() == "GDScriptFunctionState":
		# Godot does not say whose it is. Those of freed nodes and of fresh autoloads are gone.
		return kept.is_empty()
	for node in kept:
		if target == node or target == node.get_script():
			return false
		if target is Node and node.is_ancestor_of(target):
			return false
	var script: Script = target if target is Script else target.get_script()
	if _scripts.is_the_games(script):
		return true
	return is_game_owned and not _is_the_engines(callable)
