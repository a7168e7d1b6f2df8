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


## Takes the last tick off the clocks of those who were paused in it.
func discount_tick() -> void:
	for agent in _paused:
		agent.began_at += 1
	if _paused and _paused.size() >= _episodes.agents.size():
		_episodes.clock.discount_tick()


## Call this as a tick begins, while [code]may_be_paused[/code] is set for the agents.
func begin_tick() -> void:
	_Agent.may_be_paused = false
	for agent in _episodes.agents:
		agent.sits_out_tick = agent.is_stopped()
		_Agent.may_be_paused = _Agent.may_be_paused or agent.sits_out_tick
	_paused = _episodes.agents.filter(func(agent: _Agent) -> bool: return agent.is_paused())
