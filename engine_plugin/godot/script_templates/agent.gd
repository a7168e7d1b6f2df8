# meta-name: gdrl agent
# meta-description: The methods that make an agent
# meta-default: true
extends _BASE_

var move := Vector2.ZERO


## What the agent sees: numbers, bools and vectors, under any keys.
func get_obs() -> Dictionary:
	return {"obs": [position]}


func get_action_space() -> Dictionary:
	return {"move": {"size": 2, "action_type": "continuous"}}


## Keep the decision, and let your player read it in _physics_process().
func set_action(action: Dictionary) -> void:
	move = Vector2(action["move"][0], action["move"][1])


## Put things back, using rng for chance. Elsewhere, add to reward and call end_episode().
func on_episode_begin() -> void:
	move = Vector2.ZERO
