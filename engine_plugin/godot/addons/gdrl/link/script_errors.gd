extends Logger
## Keeps the errors that scripts cause, for the trainer to show. Repeats of a line are counted.

const AGENT_METHODS: Array[String] = [
	"get_obs",
	"get_obs_space",
	"get_action_space",
	"get_action_mask",
	"set_action",
	"get_reward",
	"get_info",
	"on_episode_begin",
	"on_episode_end",
	"get_action",
	"save_state",
	"load_state",
]
const AWAITS := (
	"it awaits in get_obs(), get_reward() or another method whose result gdrl needs at once.\n"
	+ "Game time stands still during these. Remove the await."
)
const MAX_LOCATIONS := 100
const REPORTED_COUNTS: Array[int] = [1, 100, 10_000, 1_000_000]

## Read without the lock on the step path; [method take] is the safe way in.
var has_pending := false

var _pending: Array[Dictionary] = []
var _counts := {}
var _has_fatal := false
var _is_muted := false
var _lock := Mutex.new()


func mute() -> void:
	_is_muted = true


## Returns and clears the pending errors. Each has a "text", and is "fatal" if it spoiled what an
## agent sends or does.
func take() -> Array[Dictionary]:
	_lock.lock()
	var errors := _pending
	_pending = []
	has_pending = false
	_lock.unlock()
	return errors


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
	if _is_muted:
		return
	var in_script := error_type == ERROR_TYPE_SCRIPT
	var traces := script_backtraces.filter(_has_frames)
	if not (in_script or (traces and error_type == ERROR_TYPE_ERROR)):
		return
	var location := "Script error at %s:%d, in %s()" % [file, line, function]
	if not in_script:
		# push_error(), or an engine call that failed: the script's line says more than Godot's.
		var top: ScriptBacktrace = traces[0]
		location = "Error at %s:%d" % [top.get_frame_file(0), top.get_frame_line(0)]
		location += ", in %s()" % top.get_frame_function(0)
	var fatal := in_script and (function in AGENT_METHODS or traces.any(_is_in_agent_method))
	var problem := rationale if rationale else code
	if in_script and file.contains("/addons/gdrl/") and problem.contains('without "await"'):
		_record("A controller", AWAITS, true)
	else:
		_record(location, problem, fatal)


func _record(location: String, problem: String, fatal: bool) -> void:
	_lock.lock()
	var count := 0
	if _counts.has(location) or _counts.size() < MAX_LOCATIONS:
		count = _counts.get(location, 0) + 1
		_counts[location] = count
	if (fatal and not _has_fatal) or count in REPORTED_COUNTS:
		var again := " (%d times by now)" % count if count > 1 else ""
		_pending.append({"text": "%s%s: %s" % [location, again, problem], "fatal": fatal})
		_has_fatal = _has_fatal or fatal
		has_pending = true
	_lock.unlock()


func _has_frames(trace: ScriptBacktrace) -> bool:
	return not trace.is_empty()


func _is_in_agent_method(trace: ScriptBacktrace) -> bool:
	for frame in trace.get_frame_count():
		if trace.get_frame_function(frame) in AGENT_METHODS:
			return true
	return false
