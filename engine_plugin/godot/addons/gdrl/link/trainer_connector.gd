extends RefCounted
## Connects to a trainer and runs the handshake, without blocking the game.

const _Connection := preload("connection.gd")

const PROTOCOL := 1
const RETRY_MSEC := 500
const ANSWER_MSEC := 10_000

var host: String
var port: int
var connection: _Connection
## The trainer's settings, once it has accepted this game.
var welcome := {}
## Why the last listener that was reached did not accept this game.
var refusal := ""

var _token: String
var _sent_hello := false
var _attempted_at := -RETRY_MSEC


## Whether gdrl started this process.
static func is_launched() -> bool:
	return OS.has_environment("GDRL_SEED")


func _init(sync: Node) -> void:
	host = _setting("GDRL_HOST", sync.host)
	port = _setting("GDRL_PORT", str(sync.port)).to_int()
	_token = _setting("GDRL_TOKEN", sync.token)


## Tries once, for at most [param msec]. True if a trainer has accepted this game.
func try_connect(msec: int) -> bool:
	var deadline := Time.get_ticks_msec() + msec
	while not poll() and connection != null and Time.get_ticks_msec() < deadline:
		OS.delay_usec(200)
	return not welcome.is_empty()


## Advances the connection and the handshake. True once a trainer has accepted this game.
func poll() -> bool:
	if connection == null:
		if Time.get_ticks_msec() - _attempted_at < RETRY_MSEC:
			return false
		_attempted_at = Time.get_ticks_msec()
		_sent_hello = false
		connection = _Connection.new(host, port)
	if not _sent_hello and connection.is_established():
		_send_hello()
	var answer := _next_message() if _sent_hello else {}
	if answer.get("type") == "welcome":
		welcome = answer
		return true
	if not answer.is_empty():
		connection.close(str(answer.get("message", "unexpected answer")))
	elif Time.get_ticks_msec() - _attempted_at > ANSWER_MSEC:
		connection.close("the program on port %d does not answer the handshake" % port)
	if not connection.is_open():
		refusal = connection.error if _sent_hello else ""
		connection = null
	return false


func _setting(variable: String, in_scene: String) -> String:
	var given := OS.get_environment(variable)
	return (given if given else in_scene).strip_edges()


func _next_message() -> Dictionary:
	var body := connection.try_receive()
	# The server's greeting is JSON, and is meant for Godot RL Agents builds.
	while body and body[0] == "{".unicode_at(0):
		body = connection.try_receive()
	return connection.decode(body) if body else {}


func _send_hello() -> void:
	_sent_hello = true
	connection.set_no_delay()
	var hello := {
		"type": "hello",
		"protocol": PROTOCOL,
		"token": _token,
		"engine": "Godot " + Engine.get_version_info().string,
		"game": ProjectSettings.get_setting("application/config/name", ""),
		"capabilities": ["snapshots", "debugger"] if EngineDebugger.is_active() else ["snapshots"],
	}
	connection.send(hello)
