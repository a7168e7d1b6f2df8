@tool
@icon("icons/agent_group.svg")
class_name AgentGroup
extends Node
## Makes the controllers under it a team, with a shared reward and a shared ending.
##
## With the default trainer, a member is also credited for what the team earns after that member has
## been freed. To keep 2D or 3D children placed relative to an arena, attach this script to a
## [Node2D] or a [Node3D].

const _TERM := "group"

## The agents that are under it now. The session keeps this up to date.
var _gdrl_members := []


## Pays the whole team. It counts for every member, as the reward term [code]"group"[/code].
func add_reward(value: float) -> void:
	for agent: RefCounted in _gdrl_members:
		if agent.in_play:
			agent.rewards.add(value, _TERM)


## Ends the episode of every member. [param truncated] means that it was cut short, not won or lost.
func end_episode(truncated: bool = false) -> void:
	for agent: RefCounted in _gdrl_members.duplicate():
		agent.end(truncated)


func _get_configuration_warnings() -> PackedStringArray:
	for kind: String in ["Node2D", "Node3D"]:
		if get_parent() != null and get_parent().is_class(kind) and not is_class(kind):
			return [
				(
					"Its children do not move with its parent, or with an arena. "
					+ "Attach this script to a %s instead." % kind
				)
			]
	return []
