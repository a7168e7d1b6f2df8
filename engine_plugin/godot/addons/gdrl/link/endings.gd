extends RefCounted
## Holds the episodes of one policy that have ended, and of which the trainer has not been told.

const _Agent := preload("../core/agent.gd")
const _Observations := preload("../core/observations.gd")
const _Spaces := preload("../core/spaces.gd")

var agents: Array[_Agent] = []
## Has a row for each of [member agents].
var observations: _Observations


static func take_stats(agent: _Agent) -> Dictionary:
	var stats := agent.stats
	agent.stats = {}
	return stats


static func take_terms(agent: _Agent) -> Dictionary:
	var terms := agent.step_terms
	agent.step_terms = {}
	return terms


func _init(spaces: _Spaces) -> void:
	observations = _Observations.new(spaces)


func clear() -> void:
	agents = []
	observations.clear()


## Adds them to [param batch], after any endings that it has.
func write_to(batch: Dictionary, has_infos: bool) -> void:
	var ids := PackedInt32Array()
	var rewards := PackedFloat64Array()
	var reasons := PackedByteArray()
	for agent in agents:
		ids.append(agent.id)
		rewards.append(agent.step_reward)
		reasons.append(1 if agent.truncated else 0)
	var endings := {
		"ids": ids.to_byte_array(),
		"obs": observations.to_bytes(),
		"rewards": rewards.to_byte_array(),
		"reasons": reasons,
		"stats": agents.map(take_stats),
		"terms": agents.map(take_terms),
	}
	if has_infos:
		endings["infos"] = agents.map(func(agent: _Agent) -> Dictionary: return agent.final_info)
	batch["endings"] = _joined(batch.endings, endings) if batch.has("endings") else endings


func _joined(first: Dictionary, second: Dictionary) -> Dictionary:
	var joined := {"obs": []}
	for index: int in first.obs.size():
		joined.obs.append(first.obs[index] + second.obs[index])
	for field: String in first:
		if field != "obs":
			joined[field] = first[field] + second[field]
	return joined
