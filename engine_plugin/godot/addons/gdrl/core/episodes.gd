extends RefCounted
## Begins episodes, and truncates those that run out of time.

const Agent := preload("agent.gd")
const Teleports := preload("teleports.gd")

const NEVER := 1 << 62

var run_seed := randi()
var params := {}
var agents: Array[Agent] = []
## The tick at which all episodes last began together.
var epoch := 0

var _teleports: Teleports
var _next_limit := NEVER
var _with_own_done: Array[Agent] = []


func _init(tree: SceneTree) -> void:
	_teleports = Teleports.new(tree)


func add(agent: Agent) -> void:
	agents.append(agent)
	if agent.has_own_done:
		_with_own_done.append(agent)
	agent.limit_changed.connect(_note_limit_of)


func remove(agent: Agent) -> void:
	agents.erase(agent)
	_with_own_done.erase(agent)
	agent.limit_changed.disconnect(_note_limit_of)


## All begin before any is observed, so that agents who share an arena see the same start.
func begin(beginning: Array[Agent]) -> void:
	if beginning.is_empty():
		return
	_teleports.before_reset()
	# One agent's on_episode_begin() must not be able to end what is left of another's episode.
	for agent in beginning:
		agent.state = Agent.State.RESTING
	for agent in beginning:
		if agent.present:
			agent.node.params = params
			agent.begin(run_seed)
	_teleports.after_reset()


## Starts counting episodes again, from a seed that also governs randf() and its kin.
func reseed(new_seed: int) -> void:
	run_seed = new_seed
	seed(new_seed)
	for agent in agents:
		agent.episode = -1


func end_those_due() -> void:
	for agent in _with_own_done:
		if agent.present and agent.state == Agent.State.RUNNING and agent.node.get_done():
			agent.node.done = true
	if Agent.tick < _next_limit:
		return
	_next_limit = NEVER
	for agent in agents:
		var limit := _limit_of(agent)
		if limit <= Agent.tick:
			agent.end(true)
		else:
			_next_limit = mini(_next_limit, limit)


func _note_limit_of(agent: Agent) -> void:
	_next_limit = mini(_next_limit, _limit_of(agent))


func _limit_of(agent: Agent) -> int:
	if agent.old_ways.apply:
		return NEVER
	if agent.state != Agent.State.RUNNING or not agent.present or agent.node.reset_after <= 0:
		return NEVER
	return agent.began_at + agent.node.reset_after
