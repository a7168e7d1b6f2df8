extends RefCounted
## Hands each agent its share of a batch of actions.

const _Agent := preload("agent.gd")
const _Branches := preload("branches.gd")
const _Space := preload("space.gd")
const _VirtualDevice := preload("../input/virtual_device.gd")


## Calls set_action() on each agent. [param columns] has a flat Array for each space, with a row for
## each agent.
static func apply(agents: Array[_Agent], spaces: Array[_Space], columns: Array[Array]) -> void:
	if spaces.size() == 1 and not _VirtualDevice.is_used:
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
