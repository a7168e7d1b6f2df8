extends RefCounted
## Records the last value that each of the trainer's chosen properties had in an episode.

const _Agent := preload("../runtime/agent.gd")
const _PropertyPath := preload("../common/property_path.gd")
const _Report := preload("../common/report.gd")

const UNREAD := "The stat %s was no number in a whole episode.\nCheck its path, %s."

var _paths: Dictionary
## These two are by the name of the stat.
var _properties := {}
var _values := {}


func _init(paths: Dictionary) -> void:
	_paths = paths
	for name: String in paths:
		_properties[name] = _PropertyPath.new(paths[name])


## Call this at each tick, since a node may be gone when the episode ends.
func read() -> void:
	for name: String in _properties:
		var value: float = _properties[name].number()
		if is_finite(value):
			_values[name] = value


func record_for(agent: _Agent) -> void:
	read()
	for name: String in _properties:
		if _values.has(name):
			agent.rewards.add_stat(name, _values[name])
		elif _Report.is_news([UNREAD, name]):
			_Report.warn_trainer(UNREAD % [name, _paths[name]])
