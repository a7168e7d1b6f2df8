extends RefCounted
## Gives each controller an id as it enters the tree, and notices when it has left for good.

## Those who have entered are about to be given to their players.
signal arriving
## [param leavers] has each of them as a key. They are still in the state that they left in.
signal removed(leavers: Dictionary)

const _Agent := preload("agent.gd")
const _Episodes := preload("episodes.gd")
const _Pauses := preload("pauses.gd")

## The meta with which an Arenas node marks its copies.
const ARENA := &"_gdrl_arena"

## Those who have entered, and whom nobody plays yet.
var arrivals: Array[_Agent] = []
## Those who have left the tree in this tick. They may yet come back, as after reparenting.
var absent: Array[_Agent] = []

var _episodes: _Episodes
var _next_id := 0


func _init(episodes: _Episodes) -> void:
	_episodes = episodes


func enter(agent: _Agent) -> void:
	agent.enter()
	_Pauses.expect()
	if agent.id < 0 or agent.state == _Agent.State.GONE:
		_episodes.add(agent, _next_id)
		_next_id += 1
		arrivals.append(agent)


func exit(agent: _Agent) -> void:
	if _is_queued_for_deletion(agent.node):
		agent.leave()
	agent.exit()
	absent.append(agent)


func take_arrivals() -> Array[_Agent]:
	arriving.emit()
	var taken := arrivals
	arrivals = []
	return taken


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
		enter(agent)


func _remove(agents: Array[_Agent]) -> void:
	var leavers := {}
	for agent in agents:
		agent.leave()
		leavers[agent] = true
	if leavers:
		arrivals = arrivals.filter(func(agent: _Agent) -> bool: return not leavers.has(agent))
		_episodes.remove(leavers)
		removed.emit(leavers)
	for agent in agents:
		agent.retire()


func _is_queued_for_deletion(node: Node) -> bool:
	while node != null and not node.is_queued_for_deletion():
		node = node.get_parent()
	return node != null
