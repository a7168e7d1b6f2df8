extends RefCounted
## Holds the episodes of one policy that have ended, and of which the trainer has not been told.

const _Agent := preload("../runtime/agent.gd")
const _Observations := preload("../spaces/observations.gd")
const _Spaces := preload("../spaces/spaces.gd")

var agents: Array[_Agent] = []
## Has a row for each of [member agents].
var observations: _Observations

var _infos := []


func _init(spaces: _Spaces) -> void:
	observations = _Observations.new(spaces)


## Call this once its final observation has been added.
func add(agent: _Agent, info: Dictionary) -> void:
	agents.append(agent)
	_infos.append(info)


func clear() -> void:
	_infos = []
	agents = []
	observations.clear()


## Adds them to [param batch], after any endings that it has.
func write_to(batch: Dictionary, has_infos: bool) -> void:
	var ids := PackedInt32Array()
	var rewards := PackedFloat64Array()
	var reasons := PackedByteArray()
	for agent in agents:
		ids.append(agent.id)
		rewards.append(agent.rewards.step_reward)
		reasons.append(1 if agent.truncated else 0)
	var endings := {
		"ids": ids.to_byte_array(),
		"obs": observations.to_bytes(),
		"rewards": rewards.to_byte_array(),
		"reasons": reasons,
		"stats": agents.map(func(agent: _Agent) -> Dictionary: return agent.rewards.take_stats()),
		"terms": agents.map(func(agent: _Agent) -> Dictionary: return agent.rewards.take_terms()),
	}
	if has_infos:
		endings["infos"] = _infos
	batch["endings"] = _joined(batch.endings, endings) if batch.has("endings") else endings


func _joined(first: Dictionary, second: Dictionary) -> Dictionary:
	var joined := {"obs": []}
	for index: int in first.obs.size():
		joined.obs.append(first.obs[index] + second.obs[index])
	for field: String in first:
		if field != "obs":
			joined[field] = first[field] + second[field]
	return joined
