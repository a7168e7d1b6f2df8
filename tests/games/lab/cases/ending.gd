extends RefCounted
## Pays an agent 20 and ends its episode after two decisions, where and how params.endings says.

var decisions := 0

var _agent: Node
var _ending: Array
var _is_over := false


func _init(agent):
	_agent = agent


func begin():
	_ending = _agent.params.endings[str(_agent.name).trim_prefix("Agent").to_int()]
	decisions = 0
	_is_over = false


func reach(place):
	if _is_over or decisions < 2 or place != _ending[0]:
		return
	_is_over = true
	_agent.reward += 20.0 if _ending[2] else 0.0
	match _ending[1]:
		"end_episode", "truncate":
			_agent.end_episode(_ending[1] == "truncate")
		"done":
			_agent.done = true
		"queue_free":
			_agent.queue_free()
		"free":
			_agent.free.call_deferred()
	_agent.reward += 0.0 if _ending[2] else 20.0
