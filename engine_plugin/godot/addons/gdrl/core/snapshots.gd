extends RefCounted
## Saves and loads agents whose controllers have save_state() and load_state().

const _Agent := preload("agent.gd")
const _Episodes := preload("episodes.gd")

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
	if not episodes.agents.all(func(agent: _Agent) -> bool: return agent.overrides("save_state")):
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
	episodes.run_seed = snapshot.run_seed
	episodes.params = snapshot.params
	episodes.clock.restart(_Agent.tick - snapshot.since_epoch)
	episodes.teleports.before_reset()
	for index in episodes.agents.size():
		_load_agent(episodes.agents[index], snapshot.agents[index])
	episodes.teleports.after_reset()
	seed(snapshot.global_seed)
	return snapshot.extra


static func _save_agent(agent: _Agent) -> Dictionary:
	var node: Variant = agent.node
	return {
		"id": agent.id,
		"core": SAVED_PROPERTIES.map(agent.get),
		"ticks": _Agent.tick - agent.began_at,
		"rng": [node.rng.seed, node.rng.state],
		"reward": node.reward,
		"params": node.params,
		"delayed_actions": agent.delayed_actions,
		"own": node.save_state(),
	}


static func _load_agent(agent: _Agent, saved: Dictionary) -> void:
	var node: Variant = agent.node
	for index: int in saved.core.size():
		agent.set(SAVED_PROPERTIES[index], saved.core[index])
	agent.began_at = _Agent.tick - saved.ticks
	agent.delayed_actions = saved.get("delayed_actions", [])
	node.params = saved.params
	node.load_state(saved.own)
	node.rng.seed = saved.rng[0]
	node.rng.state = saved.rng[1]
	node.reward = saved.reward
	agent.limit_changed.emit(agent)
