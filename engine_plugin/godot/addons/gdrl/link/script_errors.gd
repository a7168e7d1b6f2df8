extends Logger
## Keeps the first GDScript error from each line, for the trainer to show.

const AGENT_METHODS: Array[String] = [
	"get_obs",
	"get_obs_space",
	"get_action_space",
	"get_action_mask",
	"set_action",
	"get_reward",
	"get_info",
	"on_episode_begin",
]
const MAX_KEPT := 100

## Read without the lock on the step path; [method take] is the safe way in.
var has_news := false

var _news: Array[Dictionary] = []
var _seen := {}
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
	if error_type != ERROR_TYPE_SCRIPT:
		return
	var fatal := function in AGENT_METHODS
	for backtrace in script_backtraces:
		for frame in backtrace.get_frame_count():
			fatal = fatal or backtrace.get_frame_function(frame) in AGENT_METHODS
	var place := "%s:%d" % [file, line]
	_lock.lock()
	if (fatal and not has_news) or (not _seen.has(place) and _seen.size() < MAX_KEPT):
		_seen[place] = true
		var text := "%s, in %s(): %s" % [place, function, rationale if rationale else code]
		_news.append({"text": text, "fatal": fatal})
		has_news = true
	_lock.unlock()
