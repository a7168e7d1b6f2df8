extends Node
## Lets the bot play at the chosen strength. A person takes over with any move, and the bot takes
## over again when they stop.

## For Easy, Medium and Hard: the reaction delay in ticks, and the share of random decisions.
const STRENGTHS := [[6, 0.15], [2, 0.05], [0, 0.0]]
const MOVES: Array[StringName] = [&"move_left", &"move_right", &"jump"]
const IDLE_SECONDS := 3.0

## It outlasts the reload that follows a crash.
static var _idle_seconds := IDLE_SECONDS

@onready var _sync: Sync = $"../Sync"
@onready var _strength: OptionButton = $"../Hud/Paused/Strength"


func _ready() -> void:
	_strength.select(Basket.strength)
	_set_strength(Basket.strength)
	_choose_player()


func _physics_process(delta: float) -> void:
	var is_person := _sync.control_mode == Sync.ControlModes.HUMAN
	_idle_seconds = (
		0.0 if is_person and MOVES.any(Input.is_action_pressed) else _idle_seconds + delta
	)
	_choose_player()


func _input(event: InputEvent) -> void:
	# The bot's own presses arrive as InputEventAction.
	if event is not InputEventAction and MOVES.any(event.is_action_pressed):
		_idle_seconds = 0.0
		_choose_player()


func _choose_player() -> void:
	var is_bot := _idle_seconds >= IDLE_SECONDS
	_sync.control_mode = Sync.ControlModes.ONNX_INFERENCE if is_bot else Sync.ControlModes.HUMAN
	$"../Hud/Player".text = "The bot plays. Move to take over." if is_bot else "You play."


func _set_strength(strength: int) -> void:
	Basket.strength = strength
	get_tree().set_group("AGENT", "policy_reaction_delay", STRENGTHS[strength][0])
	get_tree().set_group("AGENT", "policy_randomness", STRENGTHS[strength][1])


func _on_resume_pressed() -> void:
	get_tree().paused = false
