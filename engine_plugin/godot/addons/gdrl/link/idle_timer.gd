extends RefCounted
## Keeps both sides responsive while one waits for the other: for the trainer's next message, or
## for an agent that can decide. The second wait has a limit.

const _Connection := preload("connection.gd")
const _TickPacer := preload("../sandbox/tick_pacer.gd")
const _TrainerConnector := preload("trainer_connector.gd")

## Seconds of game time after which nobody is expected any more.
const LIMIT := 60
## A game may wait on the wall clock, while a minute of game time passes in a blink.
const LEAST_MSEC := 2000

var _connection: _Connection
var _pacer: _TickPacer
var _heartbeat_msec: int
## Whether a person can click through a menu, or end a pause. Then there is no limit.
var _has_person: bool
var _ticks := 0
var _began := 0
var _heartbeat_due := 0


func _init(connection: _Connection, welcome: Dictionary, pacer: _TickPacer) -> void:
	_connection = connection
	_pacer = pacer
	_heartbeat_msec = welcome.get("heartbeat_msec", 0)
	_has_person = (
		DisplayServer.get_name() != "headless"
		and (welcome.get("realtime", false) or not _TrainerConnector.is_launched())
	)


## Counts idle ticks. Returns true once the limit has passed.
func tick(count: int = 1) -> bool:
	var now := Time.get_ticks_msec()
	if _ticks == 0:
		_began = now
	_ticks += count
	keep_alive()
	if _ticks < LIMIT * _pacer.tick_rate() and not _has_person:
		return false
	_pacer.wait_for_person(_has_person and now - _began > 100)
	return now - _began > LEAST_MSEC and not _has_person


## Tells the trainer now and then that the game still runs, while it has no answer yet.
func keep_alive() -> void:
	var now := Time.get_ticks_msec()
	if _heartbeat_due == 0:
		_heartbeat_due = now + _heartbeat_msec
	elif _heartbeat_msec > 0 and now >= _heartbeat_due:
		_heartbeat_due = now + _heartbeat_msec
		_connection.send({"type": "heartbeat"})


func restart() -> void:
	_ticks = 0
	_pacer.wait_for_person(false)


## Empty if the connection is lost. A window goes on redrawing and responding until it comes.
func wait_for_message() -> PackedByteArray:
	_heartbeat_due = 0
	if not _pacer.has_window:
		return _connection.receive()
	var since := Time.get_ticks_usec()
	var body := _connection.try_receive()
	while body.is_empty() and _connection.is_open():
		_pacer.idle(since)
		body = _connection.try_receive()
	return body
