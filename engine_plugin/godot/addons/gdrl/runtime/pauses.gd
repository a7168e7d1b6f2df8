extends RefCounted
## Stops the clock of each agent that is paused.

const _Agent := preload("agent.gd")
const _Episodes := preload("episodes.gd")

## False while no agent is paused, which saves asking each.
static var may_be_paused := false

var _episodes: _Episodes
## Those who were paused when the last tick began.
var _paused: Array[_Agent] = []


## Has the next tick look for agents that are paused.
static func expect() -> void:
	may_be_paused = true


static func are_possible() -> bool:
	return may_be_paused or Engine.time_scale == 0.0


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
		agent.discount_tick()
	if _paused and _paused.size() >= _episodes.agents.size():
		_episodes.clock.discount_tick()


## Call this as a tick begins, while pauses [method are_possible].
func begin_tick() -> void:
	may_be_paused = false
	for agent in _episodes.agents:
		may_be_paused = agent.note_stop() or may_be_paused
	_paused = _episodes.agents.filter(func(agent: _Agent) -> bool: return agent.is_paused())
