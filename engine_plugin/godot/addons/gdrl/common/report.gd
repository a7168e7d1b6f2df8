extends RefCounted
## Tells the developer of a problem: through the trainer if there is one, or else in Godot's output.

## Has warn(message) and fail(message, needs). Null while no trainer is connected.
static var _trainer: RefCounted
static var _said := {}


static func send_to(trainer: RefCounted) -> void:
	_trainer = trainer


static func has_trainer() -> bool:
	return _trainer != null


## For what matters only in training.
static func warn_trainer(message: String) -> void:
	if _trainer != null:
		_trainer.warn(message)


static func warn_once(message: String) -> void:
	if is_news(message):
		push_warning("gdrl: " + message)


## Ends any training. [param needs] names what gdrl could restart the game with to mend it.
static func fail(message: String, needs: String = "") -> void:
	if _trainer != null:
		_trainer.fail(message, needs)
	else:
		push_error("gdrl: " + message)


## Returns true the first time that it is asked about [param subject].
static func is_news(subject: Variant) -> bool:
	var was_said := _said.has(subject)
	_said[subject] = true
	return not was_said
