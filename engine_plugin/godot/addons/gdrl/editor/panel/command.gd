@tool
extends Node
## Runs one gdrl command without blocking the editor, and passes on its events.
##
## The command is told the editor's process id, so it saves and ends by itself if the editor does.

## Each event is a Dictionary, as docs/events.md describes.
signal received(event: Dictionary)
## The command has ended. It is a failure if it was neither complete nor stopped.
signal ended(has_failed: bool)

const INTERRUPTED := 130
const NEWLINE := 10
const CHUNK := 1 << 16
const KEPT_OUTPUT := 2000

## The last `result` event.
var result := {}
var is_stopping := false

var _pipes := {}
var _unread := PackedByteArray()
## The end of what it wrote for people, in case it fails without an event.
var _output := PackedByteArray()
var _has_explained := false


## [param program] starts gdrl. No shell reads it or [param words].
func start(program: PackedStringArray, words: PackedStringArray) -> void:
	var own := PackedStringArray(["--events", "--parent", str(OS.get_process_id())])
	# The game is to run under this very editor, whichever gdrl would have found.
	var earlier := OS.get_environment("GODOT")
	OS.set_environment("GODOT", OS.get_executable_path())
	_pipes = OS.execute_with_pipe(program[0], program.slice(1) + own + words, false)
	if earlier:
		OS.set_environment("GODOT", earlier)
	else:
		OS.unset_environment("GODOT")


## Asks it to save and end.
func stop() -> void:
	if not is_stopping and _pipes and OS.is_process_running(_pipes.pid):
		_pipes.stdio.store_line("stop")
	is_stopping = true


## Ends it at once, and so loses its work.
func kill() -> void:
	if _pipes and OS.is_process_running(_pipes.pid):
		OS.kill(_pipes.pid)
	_finish(true)


func _process(_delta: float) -> void:
	if _pipes.is_empty():
		_report("gdrl could not be started.")
		_finish(true)
		return
	# Asked first, so that its last words are in the pipes by the time that they are read.
	var is_running := OS.is_process_running(_pipes.pid)
	_output = (_output + _drain(_pipes.stderr)).slice(-KEPT_OUTPUT)
	_unread += _drain(_pipes.stdio)
	var end := _unread.rfind(NEWLINE) + 1 if _unread else 0
	for line in _unread.slice(0, end).get_string_from_utf8().split("\n", false):
		_handle(line)
	_unread = _unread.slice(end)
	if not is_running:
		var code := OS.get_process_exit_code(_pipes.pid)
		var has_failed := code not in [0, INTERRUPTED]
		if has_failed and not _has_explained:
			_report("gdrl ended with code %d.\n%s" % [code, _output.get_string_from_utf8()])
		_finish(has_failed)


func _drain(pipe: FileAccess) -> PackedByteArray:
	var bytes := PackedByteArray()
	while bytes.size() < CHUNK * 16:
		var part := pipe.get_buffer(CHUNK)
		if part.is_empty():
			break
		bytes += part
	return bytes


func _handle(line: String) -> void:
	var json := JSON.new()
	if json.parse(line) == OK and json.data is Dictionary and json.data.has("event"):
		var event: Dictionary = json.data
		_has_explained = _has_explained or event.get("level") == "error" or event.has("findings")
		result = event if event.event == "result" else result
		received.emit(event)


func _report(text: String) -> void:
	received.emit({"event": "message", "level": "error", "text": text.strip_edges()})


func _finish(has_failed: bool) -> void:
	set_process(false)
	_pipes = {}
	ended.emit(has_failed)
	queue_free()
