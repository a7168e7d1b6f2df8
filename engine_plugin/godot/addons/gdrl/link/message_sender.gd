extends RefCounted
## Sends the game's messages to its trainer. With each go the agents that joined or left, and the
## script errors, since the last one.

const _Connection := preload("connection.gd")
const _ScriptErrors := preload("script_errors.gd")
const _PolicyGroup := preload("policy_group.gd")

## Whether training ended through a fault in the game.
var failed := false

var _connection: _Connection
var _joined := []
var _left := []
## Where the last reset began from, until that has been sent.
var _origin := []
var _errors := _ScriptErrors.new()
## The size of each batch's ids in the message that the connection keeps.
var _template_sizes := PackedInt32Array()


func _init(connection: _Connection) -> void:
	_connection = connection
	OS.add_logger(_errors)


func close() -> void:
	_connection.close("the game ended")
	OS.remove_logger(_errors)


func is_open() -> bool:
	return _connection.is_open()


func note_joined(description: Array) -> void:
	_joined.append(description)


func note_left(ids: Array) -> void:
	_left.append_array(ids)


func note_origin(origin: Array) -> void:
	_origin = origin


## For a trainer that hears of them in another way.
func ignore_script_errors() -> void:
	_errors.mute()


func send_heartbeat() -> void:
	_connection.send({"type": "heartbeat"})


func warn(message: String) -> void:
	_connection.send({"type": "warning", "message": message})


## Reports an error and ends training. [param needs] names what a trainer could provide to fix it.
func fail(message: String, needs: String = "") -> void:
	# A script error is the cause of whatever else looks wrong.
	_forward_script_errors()
	if _connection.is_open():
		failed = true
		printerr("gdrl: ", message)
		_connection.send({"type": "error", "message": message, "needs": needs})
		_connection.close(message)


func send_spec(spec: Dictionary) -> void:
	_send(spec, 0, false)


func send_state(state: Variant) -> void:
	_forward_script_errors()
	_connection.send({"type": "state", "state": state})


func send_frame(image: Image) -> void:
	if image == null:
		fail("The game cannot be rendered without a display.\nLeave out --headless.")
		return
	_forward_script_errors()
	var shape := [image.get_height(), image.get_width(), 3]
	_connection.send({"type": "frame", "shape": shape, "pixels": image.get_data()})


## Returns the fields that announce who has joined and left since the last call.
func take_changes() -> Dictionary:
	if _errors.has_pending:
		_forward_script_errors()
	var changes := {}
	if _joined:
		changes["agents"] = _joined
		_joined = []
	if _left:
		changes["left"] = _left
		_left = []
	return changes


## [param played] has the spans of a block that ends with this step.
func send_step(batches: Array, step: int, played: Array) -> void:
	var plain := not (_joined or _left or _origin or played)
	var fields: Array[PackedByteArray] = []
	var sizes := PackedInt32Array()
	for batch: Dictionary in batches:
		plain = plain and batch.size() == _PolicyGroup.PLAIN_FIELDS
		sizes.append(batch.ids.size())
		fields.append(batch.ids)
		fields.append_array(batch.obs)
		fields.append(batch.rewards)
	if plain and sizes == _template_sizes and not _errors.has_pending:
		_connection.send_from_template(fields)
		return
	var message := {"type": "step", "batches": batches}
	if plain:
		_template_sizes = sizes
	elif _origin:
		message["origin"] = _origin
		_origin = []
	if played:
		message["played"] = played
	_send(message, step, plain)


func _send(message: Dictionary, step: int, keep: bool) -> void:
	_forward_script_errors()
	var problem := _connection.send(message.merged(take_changes()), keep)
	if problem:
		fail("What get_info() returned at step %d cannot be sent: %s." % [step, problem])


func _forward_script_errors() -> void:
	for error in _errors.take():
		if error.fatal:
			fail(error.text)
		else:
			warn(error.text)
