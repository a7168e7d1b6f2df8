extends Logger
## Puts the game's errors in the journal with their backtraces, each once in a rollout.

const _Journal := preload("journal.gd")

const MOST_ERRORS := 50
const MOST_FRAMES := 12
## What only a game with no screen complains of.
const OF_HEADLESS: Array[String] = ["/dummy/", "display_server", "servers/display/"]

var _journal: _Journal
var _seen := {}
## Those of the game's launch. Those of a later fresh start may be its own doing, and do not count.
var _of_launch: Array[Dictionary] = []
var _is_launching := true
var _is_muted := false
var _lock := Mutex.new()


func _init(journal: _Journal) -> void:
	_journal = journal


func end_launch() -> void:
	_is_launching = false


func begin_rollout() -> void:
	_lock.lock()
	_seen = {}
	_lock.unlock()
	for error in _of_launch:
		_journal.write("error", error)


## While gdrl looks into the game, it may call a getter at a moment when the game never would.
func set_muted(is_muted: bool) -> void:
	_is_muted = is_muted


func _log_error(
	function: String,
	file: String,
	line: int,
	code: String,
	rationale: String,
	_editor_notify: bool,
	error_type: int,
	script_backtraces: Array[ScriptBacktrace]
) -> void:
	if error_type == ERROR_TYPE_WARNING or _is_muted or not (_is_launching or _journal.is_open()):
		return
	var frames := _frames_in(script_backtraces)
	if frames.is_empty() and error_type == ERROR_TYPE_SCRIPT:
		frames = [[file, line, function]]
	var is_ours: bool = not frames.is_empty() and not _is_the_games(frames[0])
	if is_ours or OF_HEADLESS.any(file.contains) or not _is_news([file, line, frames.slice(0, 1)]):
		return
	var error := {
		"text": (rationale if rationale else code).left(1000),
		"frames": frames.filter(_is_the_games).slice(0, MOST_FRAMES),
		"function": function,
	}
	if _is_launching:
		_of_launch.append(error)
	else:
		_journal.write("error", error)


func _is_news(key: Array) -> bool:
	_lock.lock()
	var is_news := not _seen.has(key) and _seen.size() < MOST_ERRORS
	if is_news:
		_seen[key] = true
	_lock.unlock()
	return is_news


## Leaves out the stand-ins for Godot's own calls, whose errors are their callers'.
func _frames_in(traces: Array[ScriptBacktrace]) -> Array:
	var frames := []
	for trace in traces:
		for at in mini(trace.get_frame_count(), 2 * MOST_FRAMES):
			var file := trace.get_frame_file(at)
			if not file.contains("/gdrl/sandbox/calls/"):
				frames.append([file, trace.get_frame_line(at), trace.get_frame_function(at)])
	return frames


func _is_the_games(frame: Array) -> bool:
	return not frame[0].contains("/addons/gdrl/")
