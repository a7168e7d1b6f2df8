extends RefCounted
## Hands each agent its share of a batch of actions.

const Agent := preload("agent.gd")
const Space := preload("space.gd")


## [param columns] has a flat Array for each space, with a row for each agent.
static func apply(agents: Array[Agent], spaces: Array[Space], columns: Array[Array]) -> void:
	var row := 0
	for agent in agents:
		var action := {}
		var index := 0
		for space in spaces:
			if space.choices > 0:
				action[space.key] = columns[index][row]
			else:
				action[space.key] = columns[index].slice(row * space.width, (row + 1) * space.width)
			index += 1
		if agent.present:
			agent.node.set_action(action)
		row += 1
