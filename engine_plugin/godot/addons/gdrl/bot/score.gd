extends RefCounted
## Follows one entry of a description's score, and says how much it has changed.

const _PropertyPath := preload("../common/property_path.gd")
const _Things := preload("things.gd")

const SECONDS := "seconds"
const GONE := "gone"

var path: String
var weight: float
## Its name among the terms of the reward.
var term: String
## The sum of the changes that have counted.
var total := 0.0
## Null unless it follows one node's. That is read at each tick, before the node can go.
var property: _PropertyPath

var _gains_only: bool
var _kind := ""
var _variable := ""
## By the id of a node: its last value. A node that is new has not changed.
var _last := {}


## Returns "" unless the path is about all things of a kind, as in res://coin.tscn:gone.
static func kind_in(score_path: String) -> String:
	var is_of_node := score_path.begins_with("/") or score_path == SECONDS
	return "" if is_of_node else score_path.rsplit(":", true, 1)[0]


func _init(entry: Dictionary) -> void:
	path = entry.path
	weight = entry.get("weight", 1.0)
	_gains_only = entry.get("gains_only", false)
	_kind = kind_in(path)
	term = path.get_file().replace(".tscn", "").replace(".gd", "").replace(":", ".")
	if _kind:
		_variable = path.rsplit(":", true, 1)[1]
	elif path != SECONDS:
		property = _PropertyPath.new(path)


func is_of_things() -> bool:
	return not _kind.is_empty()


func take_change(things: _Things, seconds: float) -> float:
	var change := seconds
	if property != null:
		var value := property.number()
		change = 0.0 if is_nan(value) else _change_of(property.node.get_instance_id(), value)
	elif _kind:
		change = _count_gone(things) if _variable == GONE else _sum_changes(things)
	total += change
	return change


func _change_of(id: int, value: float) -> float:
	var change: float = value - _last.get(id, value)
	_last[id] = value
	return maxf(change, 0.0) if _gains_only else change


func _sum_changes(things: _Things) -> float:
	var sum := 0.0
	for node: Node in things.of_kind(_kind):
		var value := _PropertyPath.as_number(node.get(_variable))
		sum += 0.0 if is_nan(value) else _change_of(node.get_instance_id(), value)
	return sum


func _count_gone(things: _Things) -> float:
	var before := _last
	_last = {}
	for node: Node in things.of_kind(_kind):
		if _Things.is_there(node):
			_last[node.get_instance_id()] = true
			before.erase(node.get_instance_id())
	return before.size()
