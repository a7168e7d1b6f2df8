extends RefCounted
## Gives each controller an id as it enters the tree, and notices when it has left for good.

## While this is emitted, each leaver has [code]is_leaving[/code] set.
signal removed

const _Agent := preload("agent.gd")
const _Episodes := preload("episodes.gd")

## Those who have entered, and whom nobody plays yet.
var arrivals: Array[_Agent] = []
## Those who have left the tree in this tick. They may yet come back, as after reparenting.
var absent: Array[_Agent] = []

var _episodes: _Episodes
var _next_id := 0


func _init(episodes: _Episodes) -> void:
	_episodes = episodes


func enter(agent: _Agent) -> void:
	agent.present = true
	agent.is_collected = false
	_Agent.may_be_paused = true
	agent.path = str(agent.node.get_path()).trim_prefix("/root/")
	agent.group = _group_above(agent.node)
	if agent.group != null:
		agent.group._gdrl_members.append(agent)
	if agent.id >= 0 and agent.state != _Agent.State.GONE:
		return
	agent.state = _Agent.State.NEW
	agent.episode = -1
	agent.id = _next_id
	_next_id += 1
	agent.inspect()
	_episodes.add(agent)
	arrivals.append(agent)


func exit(agent: _Agent) -> void:
	if _is_queued_for_deletion(agent.node):
		agent.leave()
	agent.collect_last_reward()
	agent.present = false
	if agent.group != null:
		agent.group._gdrl_members.erase(agent)
		agent.group = null
	absent.append(agent)


## Call this just before a scene leaves the tree.
func leave_with(scene: Node) -> void:
	for agent: _Agent in _episodes.agents.duplicate():
		if agent.present and (scene == agent.node or scene.is_ancestor_of(agent.node)):
			agent.leave()


## Removes those who have not come back. Returns whether any had ended its episode before.
func remove_absent() -> bool:
	var has_left := func(agent: _Agent) -> bool:
		return not agent.present and agent.state != _Agent.State.GONE
	var leavers := absent.filter(has_left)
	absent = []
	var had_ended := leavers.any(func(agent: _Agent) -> bool: return agent.is_done())
	_remove(leavers)
	return had_ended


## Makes all who are present arrive anew, with ids from 0.
func restart(run_seed: int) -> void:
	var staying := _episodes.agents.filter(func(agent: _Agent) -> bool: return agent.present)
	for agent in _episodes.agents:
		agent.rest()
	_remove(_episodes.agents.duplicate())
	_next_id = 0
	_episodes.reseed(run_seed)
	for agent: _Agent in staying:
		if agent.group != null:
			agent.group._gdrl_members.erase(agent)
		enter(agent)


func _remove(leavers: Array[_Agent]) -> void:
	for agent in leavers:
		agent.leave()
		agent.is_leaving = true
	if leavers:
		arrivals = arrivals.filter(_Agent.stays)
		_episodes.remove_leavers()
		removed.emit()
	for agent in leavers:
		agent.state = _Agent.State.GONE
		agent.is_leaving = false


func _group_above(node: Node) -> Node:
	while node != null and node.get("_gdrl_members") == null:
		node = node.get_parent()
	return node


func _is_queued_for_deletion(node: Node) -> bool:
	while node != null and not node.is_queued_for_deletion():
		node = node.get_parent()
	return node != null
