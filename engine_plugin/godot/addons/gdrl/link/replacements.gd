extends RefCounted
## Gives the id of a learner that has left to the one that replaces it, so that the trainer sees one
## agent with a new episode.

const _Agent := preload("../core/agent.gd")

## Learners that have left, and of whom the trainer has not been told.
var vacancies: Array[_Agent] = []


## Hands out the vacant ids, and returns the newcomers that got one. The newcomer whose node path
## begins most like the leaver's is chosen, which keeps it in the same arena.
func fill(newcomers: Array[_Agent], except: Array[_Agent]) -> Array[_Agent]:
	var successors: Array[_Agent] = []
	var open := vacancies.filter(func(agent: _Agent) -> bool: return agent not in except)
	for needs_same_path: bool in [true, false]:
		for leaver: _Agent in open.duplicate():
			var best := _best_for(leaver, newcomers, successors)
			if best != null and (best.path == leaver.path or not needs_same_path):
				best.id = leaver.id
				successors.append(best)
				open.erase(leaver)
				vacancies.erase(leaver)
	return successors


## Gives up on the vacancies, and returns their ids.
func release(except: Array[_Agent]) -> Array:
	var released := vacancies.filter(func(agent: _Agent) -> bool: return agent not in except)
	vacancies = vacancies.filter(func(agent: _Agent) -> bool: return agent in except)
	return released.map(func(agent: _Agent) -> int: return agent.id)


func _best_for(leaver: _Agent, newcomers: Array[_Agent], taken: Array[_Agent]) -> _Agent:
	var best: _Agent
	var most := -1
	for agent in newcomers:
		if agent.present and agent not in taken and agent.current_role() == leaver.role:
			if agent.path == leaver.path:
				return agent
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
