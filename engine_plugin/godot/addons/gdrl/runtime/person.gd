extends "player.gd"
## Holds the agents that a person plays. The game reads that person's input itself.

const _Episodes := preload("episodes.gd")

var agents: Array[_Agent] = []

var _episodes: _Episodes
var _beginning: Array[_Agent] = []


func _init(episodes: _Episodes) -> void:
	_episodes = episodes


func add(agent: _Agent) -> void:
	agents.append(agent)
	agent.actuator.hand_over()


func remove(leavers: Dictionary) -> void:
	for agent: _Agent in leavers:
		agents.erase(agent)


## A person has no steps, so an episode begins in the tick after the last one ended.
func begin_turn() -> bool:
	if agents.is_empty():
		return false
	_beginning = agents.filter(_awaits_episode)
	return not _beginning.is_empty()


func begin_episodes() -> _Phase:
	_episodes.begin(_beginning)
	return _Phase.OBSERVE


func _awaits_episode(agent: _Agent) -> bool:
	return agent.state != _Agent.State.RUNNING
