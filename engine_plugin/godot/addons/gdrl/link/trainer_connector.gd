extends RefCounted
## Connects to a trainer and runs the handshake, without blocking the game.

const _Connection := preload("connection.gd")
const _Version := preload("version.gd")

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

var _sent_hello := false
var _attempted_at := -RETRY_MSEC


## Whether gdrl started this process.
static func is_launched() -> bool:
	return OS.has_environment("GDRL_SEED")


static func has_address() -> bool:
	return ["GDRL_HOST", "GDRL_PORT"].any(OS.has_environment)


## [param sync] is a Sync node, or a Dictionary of the properties that differ from its defaults.
func _init(sync: Variant) -> void:
	host = _setting("GDRL_HOST", sync.get("host"), "127.0.0.1")
	port = _setting("GDRL_PORT", sync.get("port"), "11008").to_int()


## Tries once, for at most [param msec]. True if a trainer has accepted this game.
func try_connect(msec: int) -> bool:
	var deadline := Time.get_ticks_msec() + msec
	while not poll() and connection != null and Time.get_ticks_msec() < deadline:
		OS.delay_usec(200)
	return not welcome.is_empty()


## Advances the connection and the handshake. True once a trainer has accepted this game.
func poll() -> bool:
	if welcome:
		return true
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


func describe_wait() -> String:
	if refusal:
		return "not connected: " + refusal
	var where := "" if host == "127.0.0.1" else host + ", "
	return "waiting for `gdrl train` on %sport %d. Until then, you play." % [where, port]


## Leaves a trainer that wants arguments which this game was not started with. Returns true if so.
func leave_if_arguments_differ() -> bool:
	var wanted: Array = welcome.get("args", [])
	# Godot trims each argument, and reads %20 as a space.
	var is_given := func(argument: String) -> bool:
		return argument.strip_edges().replace("%20", " ") in OS.get_cmdline_user_args()
	if wanted.all(is_given):
		return false
	refusal = "the game was started without the trainer's arguments. Stop it and press Play again, "
	refusal += "or start it with: -- " + " ".join(wanted)
	connection.send({"type": "warning", "message": "A game left again, because " + refusal})
	connection.close(refusal)
	connection = null
	welcome = {}
	return true


func _setting(variable: String, in_scene: Variant, default: String) -> String:
	var given := OS.get_environment(variable)
	if given.is_empty():
		given = default if in_scene == null else str(in_scene)
	return given.strip_edges()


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
		"addon": _Version.NUMBER,
		# Never from a scene, which would be committed and exported with it.
		"token": OS.get_environment("GDRL_TOKEN").strip_edges(),
		"engine": "Godot " + Engine.get_version_info().string,
		"game": ProjectSettings.get_setting("application/config/name", ""),
		"capabilities": ["snapshots", "debugger"] if EngineDebugger.is_active() else ["snapshots"],
	}
	connection.send(hello)
