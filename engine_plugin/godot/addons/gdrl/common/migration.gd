extends RefCounted
## The project settings that `gdrl addon install` turns on in a game written for Godot RL Agents.


## Whether controllers count their own steps, and the game resets itself.
static func is_migrated() -> bool:
	return ProjectSettings.get_setting("gdrl/controllers_reset_themselves", false)


## Whether agents observe and act at Sync's place in the tree.
static func decides_in_tree_order() -> bool:
	return ProjectSettings.get_setting("gdrl/decide_in_tree_order", false)
