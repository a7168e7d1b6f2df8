extends RefCounted
## Hands each agent its share of a batch of actions, at once or after its reaction delay.

const _Agent := preload("agent.gd")
const _Branches := preload("branches.gd")
const _Clock := preload("clock.gd")
const _Masks := preload("masks.gd")
const _Space := preload("space.gd")
const _VirtualDevice := preload("../input/virtual_device.gd")

## Whether any agent has had a reaction delay.
static var has_delays := false


## Calls set_action() on each agent. [param columns] has a flat Array for each space, with a row for
## each agent.
static func apply(agents: Array[_Agent], spaces: Array[_Space], columns: Array[Array]) -> void:
	if spaces.size() == 1 and not _VirtualDevice.is_used and not has_delays:
		_apply_single_key(agents, spaces[0], columns[0])
		return
	var actions: Array[Dictionary] = []
	actions.resize(agents.size())
	for index in spaces.size():
		var key := spaces[index].key
		var width := spaces[index].width
		var column := columns[index]
		var at := 0
		if spaces[index].choices > 0:
			for action in actions:
				action[key] = column[at]
				at += 1
		else:
			for action in actions:
				action[key] = column.slice(at, at + width)
				at += width
	var row := 0
	for agent in agents:
		apply_to(agent, actions[row])
		row += 1


static func apply_to(agent: _Agent, action: Dictionary) -> void:
	if agent.reaction_delay == 0 and agent.delayed_actions.is_empty():
		_apply_now(agent, action)
	elif agent.state == _Agent.State.RUNNING:
		has_delays = true
		agent.delayed_actions.append([0, action])


## Call this at each tick, after any decisions.
static func apply_delayed(agents: Array[_Agent], tick_length: int) -> void:
	for agent in agents:
		var waiting := agent.delayed_actions
		if waiting.is_empty() or (_Agent.may_be_paused and agent.is_paused()):
			continue
		while waiting and waiting[0][0] >= agent.reaction_delay * _Clock.PARTS:
			var action: Dictionary = waiting.pop_front()[1]
			if agent.present and _Masks.allows(agent, action):
				_apply_now(agent, action)
			else:
				# A game that has asked for a decision would otherwise wait for ever.
				agent.requested = agent.on_request
		for entry: Array in waiting:
			entry[0] += tick_length


static func _apply_now(agent: _Agent, action: Dictionary) -> void:
	if agent.present:
		if agent.inputs != null and agent.state == _Agent.State.RUNNING:
			agent.inputs.press(action)
		if agent.branches:
			_Branches.join(action, agent.branches)
		agent.node.set_action(action)


static func _apply_single_key(agents: Array[_Agent], space: _Space, column: Array) -> void:
	var key := space.key
	var width := space.width
	var is_choice := space.choices > 0
	var at := 0
	for agent in agents:
		if agent.present:
			agent.node.set_action({key: column[at] if is_choice else column.slice(at, at + width)})
		at += width
