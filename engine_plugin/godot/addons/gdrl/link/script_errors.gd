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
	"get_action",
	"save_state",
	"load_state",
]
const MAX_PLACES := 100
const REPORTED_COUNTS: Array[int] = [1, 100, 10_000, 1_000_000]

## Read without the lock on the step path; [method take] is the safe way in.
var has_news := false

var _news: Array[Dictionary] = []
var _counts := {}
var _is_doomed := false
var _lock := Mutex.new()


## Each has a "text", and is "fatal" if it spoiled what an agent sends or does.
func take() -> Array[Dictionary]:
	_lock.lock()
	var news := _news
	_news = []
	has_news = false
	_lock.unlock()
	return news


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
	var in_script := error_type == ERROR_TYPE_SCRIPT
	var traces := script_backtraces.filter(_has_frames)
	if not (in_script or (traces and error_type == ERROR_TYPE_ERROR)):
		return
	var place := "Script error at %s:%d, in %s()" % [file, line, function]
	if not in_script:
		# push_error(), or an engine call that failed: the script's line says more than Godot's.
		var top: ScriptBacktrace = traces[0]
		place = "Error at %s:%d" % [top.get_frame_file(0), top.get_frame_line(0)]
		place += ", in %s()" % top.get_frame_function(0)
	var fatal := in_script and (function in AGENT_METHODS or traces.any(_is_in_agent_method))
	_note(place, rationale if rationale else code, fatal)


func _note(place: String, problem: String, fatal: bool) -> void:
	_lock.lock()
	var count := 0
	if _counts.has(place) or _counts.size() < MAX_PLACES:
		count = _counts.get(place, 0) + 1
		_counts[place] = count
	if (fatal and not _is_doomed) or count in REPORTED_COUNTS:
		var again := " (%d times by now)" % count if count > 1 else ""
		_news.append({"text": "%s%s: %s" % [place, again, problem], "fatal": fatal})
		_is_doomed = _is_doomed or fatal
		has_news = true
	_lock.unlock()


func _has_frames(trace: ScriptBacktrace) -> bool:
	return not trace.is_empty()


func _is_in_agent_method(trace: ScriptBacktrace) -> bool:
	for frame in trace.get_frame_count():
		if trace.get_frame_function(frame) in AGENT_METHODS:
			return true
	return false
