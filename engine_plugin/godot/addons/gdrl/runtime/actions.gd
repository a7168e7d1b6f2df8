extends RefCounted
## Hands each agent its share of a batch of actions, at once or after its reaction delay.

const _Actuator := preload("actuator.gd")
const _Agent := preload("agent.gd")
const _Branches := preload("../spaces/branches.gd")
const _Masks := preload("../spaces/masks.gd")
const _Pauses := preload("pauses.gd")
const _Space := preload("../spaces/space.gd")
const _VirtualDevice := preload("../input/virtual_device.gd")


## Calls set_action() on each agent. [param columns] has a flat Array for each space, with a row for
## each agent.
static func apply(agents: Array[_Agent], spaces: Array[_Space], columns: Array[Array]) -> void:
	if spaces.size() == 1 and not _VirtualDevice.is_used and not _Actuator.has_delays:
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
	if agent.actuator.delay == 0 and agent.actuator.delayed.is_empty():
		_apply_now(agent, action)
	elif agent.state == _Agent.State.RUNNING:
		agent.actuator.hold(action)


## Call this at each tick, after any decisions.
static func apply_delayed(agents: Array[_Agent], tick_length: int) -> void:
	for agent in agents:
		var actuator := agent.actuator
		if actuator.delayed.is_empty() or (_Pauses.may_be_paused and agent.is_paused()):
			continue
		while actuator.has_due_action():
			var action := actuator.take_action()
			if agent.present and _Masks.allows(agent.mask(), action):
				_apply_now(agent, action)
			else:
				# A game that has asked for a decision would otherwise wait for ever.
				agent.set_requested(agent.on_request)
		actuator.count_tick(tick_length)


static func _apply_now(agent: _Agent, action: Dictionary) -> void:
	if agent.present:
		if agent.actuator.inputs != null and agent.state == _Agent.State.RUNNING:
			agent.actuator.inputs.press(action)
		if agent.actuator.branches:
			_Branches.join(action, agent.actuator.branches)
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
