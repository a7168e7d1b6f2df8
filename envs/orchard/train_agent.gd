extends AIController2D
## A bot for level.tscn. It is the agent of train.tscn.
##
## In train.tscn, Sync's Action Repeat makes it decide every 0.1 s, and this node's Reset After
## ends an episode after 30 s. Both count ticks, of which this game has 60 a second.

## Brings distances near to 1. It is fixed, so that the bot sees the same in any window.
const UNIT := Vector2(640, 400)

@onready var player: CharacterBody2D = get_parent()


func _init() -> void:
	# What the bot can press. A name is a button. Of a list, it holds one at the most.
	input_actions = [["move_left", "move_right"], "jump"]


func _ready() -> void:
	player.caught_apple.connect(_on_success)
	player.crashed.connect(_on_failure)


func _on_success() -> void:
	reward += 1.0


func _on_failure() -> void:
	reward -= 1.0
	end_episode()


## In a shipped game an autoload outlasts the scene, so this starts the bot's count again.
func on_episode_begin() -> void:
	Basket.apples = 0


func on_episode_end(_truncated: bool) -> void:
	record_stat("apples", Basket.apples)


## What the bot sees. It needs all that you look at to play, and little else.
func get_obs() -> Dictionary:
	var seen := super()  # The sensors under this node.
	seen["position"] = player.global_position / UNIT
	seen["velocity"] = player.velocity / UNIT
	return seen
