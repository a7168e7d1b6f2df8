extends RefCounted
## Holds what lies between one agent's decision and the game: its input actions, and the actions
## that wait out its reaction delay.

const _Clock := preload("clock.gd")
const _InputActions := preload("../input/input_actions.gd")
const _VirtualDevice := preload("../input/virtual_device.gd")

## Whether any agent has had a reaction delay.
static var has_delays := false

## What it presses, if its controller has input_actions.
var inputs: _InputActions
## For each of its discrete actions that has several branches, their number.
var branches := {}
## Ticks from a decision to its action.
var delay := 0
## Actions that have yet to take effect, oldest first. Each is its age and the action.
var delayed := []


func read_input_actions(entries: Array) -> void:
	if entries:
		_VirtualDevice.note_use()
		inputs = _InputActions.new(entries)


func add_branches(by_key: Dictionary) -> void:
	branches.merge(by_key, true)


func set_delay(ticks: int) -> void:
	delay = ticks
	has_delays = has_delays or ticks > 0


func hold(action: Dictionary) -> void:
	delayed.append([0, action])


func has_due_action() -> bool:
	return not delayed.is_empty() and delayed[0][0] >= delay * _Clock.PARTS


func take_action() -> Dictionary:
	return delayed.pop_front()[1]


func count_tick(tick_length: int) -> void:
	for entry: Array in delayed:
		entry[0] += tick_length


func restore(saved_actions: Array) -> void:
	delayed = saved_actions


func release() -> void:
	delayed.clear()
	if inputs != null:
		inputs.release()


## Releases all but what a person is pressing.
func hand_over() -> void:
	delayed.clear()
	if inputs != null:
		inputs.hand_over()
