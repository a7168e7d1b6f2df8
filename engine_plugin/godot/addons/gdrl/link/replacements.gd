extends RefCounted
## Gives the id of a learner that has left to the one that replaces it, so that the trainer sees one
## agent with a new episode.

const _Agent := preload("../runtime/agent.gd")

## Learners that have left, and of whom the trainer has not been told.
var vacancies: Array[_Agent] = []

## By learner: its policy's name and its team, which its successor has to have too.
var _roles := {}


func note_role(agent: _Agent) -> void:
	_roles[agent] = _role_of(agent)


func vacate(leavers: Array[_Agent]) -> void:
	vacancies.append_array(leavers)


## Hands out the vacant ids, and returns the newcomers that got one. The newcomer whose node path
## begins most like the leaver's is chosen, which keeps it in the same arena.
func fill(newcomers: Array[_Agent], except: Array[_Agent]) -> Array[_Agent]:
	var successors: Array[_Agent] = []
	var by_path := {}
	for agent in newcomers:
		if agent.present:
			by_path[agent.path] = agent
	for needs_same_path: bool in [true, false]:
		var open := vacancies
		vacancies = []
		for leaver in open:
			var best: _Agent
			if leaver not in except:
				best = by_path.get(leaver.path) if needs_same_path else _best_for(leaver, by_path)
			if best == null or _role_of(best) != _roles[leaver]:
				vacancies.append(leaver)
				continue
			best.take_id_of(leaver)
			_roles.erase(leaver)
			successors.append(best)
			by_path.erase(best.path)
	return successors


## Gives up on the vacancies, and returns their ids.
func release(except: Array[_Agent]) -> Array:
	var released := vacancies.filter(func(agent: _Agent) -> bool: return agent not in except)
	vacancies = vacancies.filter(func(agent: _Agent) -> bool: return agent in except)
	for agent: _Agent in released:
		_roles.erase(agent)
	return released.map(func(agent: _Agent) -> int: return agent.id)


func _role_of(agent: _Agent) -> Array:
	return [agent.node.policy_name, agent.node.team]


func _best_for(leaver: _Agent, by_path: Dictionary) -> _Agent:
	var best: _Agent
	var most := -1
	for agent: _Agent in by_path.values():
		if _role_of(agent) == _roles[leaver]:
			var shared := _shared_depth(agent.path.split("/"), leaver.path.split("/"))
			if shared > most:
				best = agent
				most = shared
	return best


func _shared_depth(one: PackedStringArray, other: PackedStringArray) -> int:
	var depth := 0
	while depth < mini(one.size(), other.size()) and one[depth] == other[depth]:
		depth += 1
	return depth
