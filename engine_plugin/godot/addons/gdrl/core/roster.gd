extends RefCounted
## Gives each controller an id as it enters the tree, and notices when it has left for good.

signal removed(agent: _Agent)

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
	_Agent.may_be_paused = true
	agent.path = str(agent.node.get_path()).trim_prefix("/root/")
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
	if agent.in_play:
		agent.collect_last_reward()
	agent.present = false
	absent.append(agent)


## Call this just before a scene leaves the tree.
func leave_with(scene: Node) -> void:
	for agent: _Agent in _episodes.agents.duplicate():
		if agent.present and (scene == agent.node or scene.is_ancestor_of(agent.node)):
			agent.leave()


## Removes those who have not come back. Returns whether any had ended its episode before.
func remove_absent() -> bool:
	var had_ended := false
	var leavers := absent
	absent = []
	for agent in leavers:
		if not agent.present and agent.state != _Agent.State.GONE:
			had_ended = had_ended or agent.is_done()
			_remove(agent)
	return had_ended


## Makes all who are present arrive anew, with ids from 0.
func restart(run_seed: int) -> void:
	var staying := _episodes.agents.filter(func(agent: _Agent) -> bool: return agent.present)
	for agent: _Agent in _episodes.agents.duplicate():
		agent.rest()
		_remove(agent)
	_next_id = 0
	_episodes.reseed(run_seed)
	for agent: _Agent in staying:
		enter(agent)


func _remove(agent: _Agent) -> void:
	agent.leave()
	arrivals.erase(agent)
	_episodes.remove(agent)
	removed.emit(agent)
	agent.state = _Agent.State.GONE


func _is_queued_for_deletion(node: Node) -> bool:
	while node != null and not node.is_queued_for_deletion():
		node = node.get_parent()
	return node != null
