extends RefCounted
## Gives the actions of a route to the agents that the game has itself.

const _Actions := preload("../../runtime/actions.gd")
const _Agent := preload("../../runtime/agent.gd")
const _Episodes := preload("../../runtime/episodes.gd")
const _Settings := preload("../../runtime/settings.gd")
const _Space := preload("../../spaces/space.gd")
const _Spaces := preload("../../spaces/spaces.gd")

var _episodes: _Episodes
## By agent.
var _spaces := {}


func _init(episodes: _Episodes) -> void:
	_episodes = episodes


## Those that a trainer would play.
func all() -> Array[_Agent]:
	var is_played := func(agent: _Agent) -> bool:
		var modes := [_Settings.ControlledBy.SYNC, _Settings.ControlledBy.TRAINER]
		return agent.present and not agent.learns and agent.own_mode in modes
	return _episodes.agents.filter(is_played)


func spaces_of(agent: _Agent) -> _Spaces:
	if not _spaces.has(agent):
		_spaces[agent] = agent.read_spaces()
	return _spaces[agent]


func describe() -> Array:
	return all().map(func(agent: _Agent) -> Array: return spaces_of(agent).describe().actions)


## Each agent takes the entry at its place. If there are too few, they are used again.
func act(entries: Array) -> void:
	var agents := all()
	for index in agents.size():
		var agent := agents[index]
		if agent.state != _Agent.State.RUNNING or agent.is_stopped() or not agent.take_turn():
			continue
		if agent.node.heuristic != "model":
			agent.tell_of_player("model", _Settings.ControlledBy.TRAINER)
		var mask: Variant = agent.mask()
		var action := {}
		for space in spaces_of(agent).actions:
			var given: Variant = entries[index % entries.size()].get(space.key)
			var allowed: Variant = mask.get(space.key) if mask is Dictionary else null
			action[space.key] = _fitted(given, space, allowed)
		_Actions.apply_to(agent, action)


## A choice that is not allowed gives way to the next that is.
func _fitted(given: Variant, space: _Space, allowed: Variant) -> Variant:
	if space.choices == 0:
		var values: Array = given if given is Array and given.size() == space.width else []
		var clamped := func(at: int) -> float:
			return clampf(
				values[at] if values else 0.0, space.bounds_at(at).x, space.bounds_at(at).y
			)
		return range(space.width).map(clamped)
	var first := int(given) if given is float or given is int else 0
	for offset in space.choices:
		var choice := posmod(first + offset, space.choices)
		if typeof(allowed) < TYPE_ARRAY or choice >= allowed.size() or allowed[choice]:
			return choice
	return 0
