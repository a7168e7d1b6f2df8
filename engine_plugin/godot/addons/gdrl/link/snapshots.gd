extends RefCounted
## Saves and loads agents whose controllers have save_state() and load_state().

const _Agent := preload("../runtime/agent.gd")
const _Clock := preload("../runtime/clock.gd")
const _ControllerCalls := preload("../common/controller_calls.gd")
const _Episodes := preload("../runtime/episodes.gd")

## Those of an agent or of its rewards. Recordings hold them in this order.
const SAVED_PROPERTIES: Array[String] = [
	"state",
	"truncated",
	"before_first_decision",
	"requested",
	"last_observation",
	"frame_history",
	"episode",
	"step_reward",
	"stats",
	"step_terms",
	"pending_terms",
]


## Returns the state of all agents as bytes, or null unless every agent has save_state().
static func save(episodes: _Episodes, extra: Variant) -> Variant:
	for agent in episodes.agents:
		if not _ControllerCalls.overrides(agent.node, "save_state"):
			return null
	# The state of randf() cannot be read, so it starts again from a seed that can.
	var global_seed := randi()
	seed(global_seed)
	var snapshot := {
		"agents": episodes.agents.map(_save_agent),
		"global_seed": global_seed,
		"run_seed": episodes.run_seed,
		"params": episodes.params,
		"since_epoch": episodes.clock.ticks(),
		"extra": extra,
	}
	return var_to_bytes(snapshot)


## Returns the extra that was saved. Null, with nothing changed, if the agents are not the same.
static func restore(episodes: _Episodes, bytes: PackedByteArray) -> Variant:
	var snapshot: Variant = bytes_to_var(bytes)
	var id_of := func(agent: Variant) -> int: return agent.id
	if snapshot is not Dictionary or snapshot.agents.map(id_of) != episodes.agents.map(id_of):
		return null
	episodes.set_run(snapshot.run_seed, snapshot.params)
	episodes.clock.restart(_Clock.tick - snapshot.since_epoch)
	episodes.teleports.before_reset()
	for index in episodes.agents.size():
		_load_agent(episodes.agents[index], snapshot.agents[index])
	episodes.teleports.after_reset()
	seed(snapshot.global_seed)
	return snapshot.extra


static func _save_agent(agent: _Agent) -> Dictionary:
	var node: Variant = agent.node
	var value_of := func(field: String) -> Variant:
		return agent.get(field) if field in agent else agent.rewards.get(field)
	return {
		"id": agent.id,
		"core": SAVED_PROPERTIES.map(value_of),
		"ticks": _Clock.tick - agent.began_at,
		"rng": [node.rng.seed, node.rng.state],
		"reward": node.reward,
		"params": node.params,
		"delayed_actions": agent.actuator.delayed,
		"own": node.save_state(),
	}


static func _load_agent(agent: _Agent, saved: Dictionary) -> void:
	var node: Variant = agent.node
	var fields := {}
	for index: int in saved.core.size():
		fields[SAVED_PROPERTIES[index]] = saved.core[index]
	agent.restore(fields, saved.ticks)
	agent.actuator.restore(saved.get("delayed_actions", []))
	node.params = saved.params
	node.load_state(saved.own)
	node.rng.seed = saved.rng[0]
	node.rng.state = saved.rng[1]
	node.reward = saved.reward
	agent.limit_changed.emit(agent)
