extends RefCounted
## Stops the clock of each agent that is paused.

const _Agent := preload("agent.gd")
const _Episodes := preload("episodes.gd")

var _episodes: _Episodes
## Those who were paused when the last tick began.
var _paused: Array[_Agent] = []


## Returns why an agent is paused, as part of a sentence.
static func cause_for(agent: _Agent) -> String:
	if Engine.time_scale == 0.0:
		return "Engine.time_scale is 0"
	if agent.node.get_tree().paused:
		return "get_tree().paused is true"
	return "the Process Mode of %s, or of a node above it, stops it" % agent.path


func _init(episodes: _Episodes) -> void:
	_episodes = episodes


## Call this at each tick, while [code]may_be_paused[/code] is set for the agents.
func update() -> void:
	for agent in _paused:
		agent.began_at += 1
	if _paused and _paused.size() >= _episodes.agents.size():
		_episodes.epoch += 1
	_paused = _episodes.agents.filter(func(agent: _Agent) -> bool: return agent.is_paused())
	_Agent.may_be_paused = _episodes.agents.any(
		func(agent: _Agent) -> bool: return agent.is_stopped()
	)
