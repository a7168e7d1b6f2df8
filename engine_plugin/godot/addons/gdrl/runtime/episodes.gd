extends RefCounted
## Begins episodes, and truncates those that run out of time.

## All agents are about to begin an episode.
signal all_beginning
## The global generator has this seed, for the episodes that follow a reset.
signal reseeded(new_seed: int)

const _Agent := preload("agent.gd")
const _Clock := preload("clock.gd")
const _RandomParams := preload("random_params.gd")
const _Report := preload("../common/report.gd")
const _Teleports := preload("teleports.gd")

const NEVER := 1 << 62

var run_seed := randi()
## The trainer's params, which are laid over the scene's defaults.
var params := {}
var agents: Array[_Agent] = []
## Counts from when all episodes last began together.
var clock := _Clock.new()
var teleports: _Teleports

var _default_params := {}
var _drawn_keys := []
var _next_place := 0
## What the draws of Sync.params depend on, once the scene has been loaded anew.
var _scene_key := ""
var _is_loading := false
var _has_lost_agents := false
var _next_limit := NEVER
## By agent: the earliest tick at which its time can be up. A pause puts that off.
var _limits := {}
var _with_own_done: Array[_Agent] = []
## The agents whose rng and params are already those of their coming episode.
var _prepared := {}


func _init(tree: SceneTree) -> void:
	teleports = _Teleports.new(tree)


func add(agent: _Agent, id: int) -> void:
	agent.arrive(id, _next_place)
	_next_place += 1
	# The _ready() of a scene that is loaded for an episode sees that episode's rng and params.
	if _is_loading:
		_prepared[agent] = true
	_prepare(agent, 1 if _is_loading else 0)
	agents.append(agent)
	if agent.legacy.has_own_done:
		_with_own_done.append(agent)
	agent.limit_changed.connect(_note_limit_of)


## [param leavers] has each of them as a key.
func remove(leavers: Dictionary) -> void:
	for agent: _Agent in leavers:
		agent.limit_changed.disconnect(_note_limit_of)
		_prepared.erase(agent)
		_limits.erase(agent)
	var stays := func(agent: _Agent) -> bool: return not leavers.has(agent)
	agents = agents.filter(stays)
	_with_own_done = _with_own_done.filter(stays)
	_has_lost_agents = true


## Begins these agents' episodes, all before any is observed, so that agents who share an arena see
## the same start.
func begin(beginning: Array[_Agent]) -> void:
	if beginning.is_empty():
		return
	if beginning.size() == agents.size():
		all_beginning.emit()
	var worlds := {}
	var places_things := false
	# One agent's on_episode_begin() must not be able to end what is left of another's episode.
	for agent in beginning:
		agent.rest()
		if agent.present:
			agent.count_from(agent.place, agent.episode + 1)
			places_things = places_things or not agent.legacy.enabled or agent.world != null
			if not _prepared.erase(agent):
				_prepare(agent)
			if agent.world != null:
				worlds[agent.world.get_ref()] = true
	for world: RefCounted in worlds:
		world.rebuild_for(beginning)
	if places_things:
		teleports.before_reset()
	for agent in beginning:
		if agent.present:
			agent.begin()
	if places_things:
		teleports.after_reset()


func has_endings() -> bool:
	return agents.any(func(agent: _Agent) -> bool: return agent.state == _Agent.State.ENDING)


func end_all(by_truncation: bool) -> void:
	for agent: _Agent in agents.duplicate():
		agent.end(by_truncation)


func set_params(given: Dictionary) -> void:
	params = given
	_drawn_keys = _RandomParams.keys_in(given)


## Takes a trainer's seed and params, or those of a snapshot. Episodes keep their numbers.
func set_run(new_seed: int, given: Dictionary) -> void:
	run_seed = new_seed
	set_params(given)


## Gives each agent the rng and params of its present episode, as after [method set_run].
func prepare_all() -> void:
	for agent in agents:
		_prepare(agent)


func scene_params() -> Dictionary:
	return _params_for(_scene_key if _scene_key else str(run_seed))


func with_defaults(given: Dictionary) -> Dictionary:
	return _default_params.merged(given, true) if _default_params else given


## Also gives them to the agents that entered the tree before Sync.
func set_default_params(defaults: Dictionary) -> void:
	_default_params = defaults
	for agent in agents if defaults else ([] as Array[_Agent]):
		if agent.present and agent.state == _Agent.State.NEW:
			agent.node.params = with_defaults(agent.node.params if params else {})


## Call this before a scene is loaded anew. Its params are those that its first agent will draw.
## Returns the seed that it loads with.
func start_loading() -> int:
	_is_loading = true
	_scene_key = "%d/%d/0" % [run_seed, _next_place]
	var load_seed := _RandomParams.seed_for(_scene_key + "/load")
	seed(load_seed)
	return load_seed


func finish_loading() -> void:
	if _is_loading:
		# A script in another language may have called randomize().
		seed(_RandomParams.seed_for(_scene_key + "/play"))
	_is_loading = false
	clock.restart(_Clock.tick + 1)


## Sets the run's seed, and starts counting episodes again.
func reseed(new_seed: int) -> void:
	run_seed = new_seed
	if _has_lost_agents:
		# The order of arrival would tell of what was played before.
		agents.sort_custom(_Agent.is_before)
	for index in agents.size():
		agents[index].count_from(index, -1)
	_prepared.clear()
	_next_place = agents.size()


## Returns all that the next episodes' random numbers depend on, for [method restore_origin].
func origin() -> Array:
	var counts := []
	for agent in agents:
		counts.append_array([agent.place, agent.episode])
	return [run_seed, _next_place, counts]


func restore_origin(earlier: Array) -> void:
	reseed(earlier[0])
	_next_place = earlier[1]
	for index in mini(agents.size(), earlier[2].size() >> 1):
		agents[index].count_from(earlier[2][2 * index], earlier[2][2 * index + 1])


## Seeds Godot's global generator, which all agents share, for the episodes that now begin together.
func seed_globals() -> void:
	var are_first := agents.all(func(agent: _Agent) -> bool: return agent.episode < 0)
	var new_seed := run_seed if are_first else _RandomParams.seed_for(str(origin()))
	seed(new_seed)
	reseeded.emit(new_seed)


func end_due_episodes() -> void:
	for agent in _with_own_done:
		if agent.present and agent.state == _Agent.State.RUNNING and agent.node.get_done():
			agent.node.done = true
	if _Clock.tick < _next_limit:
		return
	_next_limit = NEVER
	var now := _Clock.tick
	for agent in agents:
		var limit: int = _limits.get(agent, now)
		if limit <= now or limit == NEVER:
			limit = _limit_of(agent)
			_limits[agent] = limit
		if limit <= now:
			agent.end(true)
		else:
			_next_limit = mini(_next_limit, limit)


## Seeds the agent's rng and samples its params. Both depend on nothing but the run's seed, the
## agent's place and the episode's number.
func _prepare(agent: _Agent, episodes_ahead: int = 0) -> void:
	var seed_key := "%d/%d/%d" % [run_seed, agent.place, agent.episode + episodes_ahead]
	agent.node.rng.seed = _RandomParams.seed_for(seed_key)
	agent.node.params = _params_for(seed_key)


func _params_for(seed_key: String) -> Dictionary:
	return with_defaults(
		_RandomParams.resolve(params, _drawn_keys, seed_key) if _drawn_keys else params
	)


func _note_limit_of(agent: _Agent) -> void:
	_limits[agent] = _limit_of(agent)
	_next_limit = mini(_next_limit, _limits[agent])


func _limit_of(agent: _Agent) -> int:
	if agent.legacy.enabled or not _Report.has_trainer():
		return NEVER
	if agent.state != _Agent.State.RUNNING or not agent.present or agent.node.reset_after <= 0:
		return NEVER
	return agent.began_at + agent.node.reset_after
