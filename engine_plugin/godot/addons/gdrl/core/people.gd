extends RefCounted
## Keeps episodes turning over for the agents that a person plays.

const Agent := preload("agent.gd")
const Episodes := preload("episodes.gd")

var _agents: Array[Agent] = []
var _episodes: Episodes


func _init(episodes: Episodes) -> void:
	_episodes = episodes


func add(agent: Agent) -> void:
	_agents.append(agent)


func remove(agent: Agent) -> void:
	_agents.erase(agent)


func advance() -> void:
	if _agents:
		_episodes.begin(_agents.filter(_awaits_episode))


func _awaits_episode(agent: Agent) -> bool:
	return agent.state != Agent.State.RUNNING
