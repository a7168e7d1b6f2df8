extends RefCounted
## Rewrites a script so that its calls of clocks, threads and the like go to those in calls/.
##
## Godot binds such a call as it compiles, so nothing else can intercept it. Lines keep their
## numbers, for the sake of error messages and breakpoints.

const _Source := preload("source.gd")

## By the script that stands in for them, in which each has the same name.
const FUNCTIONS := {
	"clock":
	(
		r"Time\.get_(?:ticks_[mu]sec|\w+(?<!zone)_from_system)|OS\.delay_[mu]sec"
		+ r"|Engine\.get_(?:frames_drawn|frames_per_second|physics_frames|process_frames)"
	),
	"devices":
	(
		r"Input\.(?:is_(?:key|physical_key|key_label|mouse_button|joy_button)_pressed"
		+ r"|get_joy_axis|get_connected_joypads|parse_input_event)|InputMap\.action_add_event"
	),
	"programs":
	(
		r"OS\.(?:shell_open|shell_show_in_file_manager|alert|execute(?:_with_pipe)?"
		+ r"|create_process|create_instance|open_with_program)"
	),
	"project_files":
	(
		r"FileAccess\.(?:open(?:_compressed|_encrypted|_encrypted_with_pass)?|file_exists"
		+ r"|get_file_as_(?:string|bytes))|ResourceSaver\.save|DirAccess\.remove_absolute"
	),
	"random": r"RandomNumberGenerator\.new|randomize(?= *\()",
	"threads":
	(
		r"Thread\.new|ResourceLoader\.load_threaded_(?:request|get_status)"
		+ r"|WorkerThreadPool\.(?:(?:add|is|wait_for)_(?:group_)?task(?:_completed|_completion)?)"
		+ r"|NavigationServer[23]D\.bake_from_source_geometry_data_async"
	),
}
## By the script whose of() gives a stand-in for the object that has these methods.
const METHODS := {
	"random": r"randomize(?= *\( *\))",
	"semaphore": r"(?:try_)?wait(?= *\( *\))|post(?= *\()",
	"threads": r"is_alive(?= *\( *\))",
	"navigation_region": r"(?:bake_navigation_(?:mesh|polygon)|is_baking)\b",
}
const TREE_METHODS := r"""(?:quit|create_timer)\b|call_deferred(?= *\( *&?["']quit["'])"""
const CONFIG_WRITE := r"\.save(?:_encrypted(?:_pass)?)?\((?! *\))"
const MEDIA_WRITE := r"\.save_(?:png|jpg|webp|exr|to_wav)\((?! *\))"
const READ := r"(?:\bload(?:_encrypted(?:_pass)?)?|\bResourceLoader\.exists)\((?! *\))"
const STATIC := r"\bstatic +(?:var +(\w+)|func +_static_init\b)"

var _folder: String
var _defines_create_timer: bool
var _has_semaphores: bool
var _patterns := {}
var _is_concerned: RegEx


## [param all_sources] is the text of all the game's scripts.
func _init(all_sources: String) -> void:
	_folder = get_script().resource_path.get_base_dir().get_base_dir() + "/calls"
	_defines_create_timer = _pattern(r"(?<![\w.])create_timer\b").search(all_sources) != null
	_has_semaphores = all_sources.contains("Semaphore")
	_is_concerned = _pattern(
		"|".join(
			(
				FUNCTIONS.values()
				+ METHODS.values()
				+ [TREE_METHODS, STATIC, MEDIA_WRITE, "ConfigFile"]
			)
		)
	)


func rewritten(text: String) -> String:
	if _is_concerned.search(text) == null:
		return text
	var source := _Source.new(text.replace("\r\n", "\n"))
	for script: String in FUNCTIONS:
		_redirect_functions(source, script)
	source = _Source.new(source.edited())
	# Many a game has an is_alive() or a post() of its own, which is best left as it is.
	var is_unlikely := {"threads": not text.containsn("thread"), "semaphore": not _has_semaphores}
	for script: String in METHODS:
		if not is_unlikely.get(script, false):
			_redirect_methods(source, script)
	_redirect_tree_methods(source)
	if text.contains("ConfigFile") or text.contains("ResourceSaver"):
		source = _Source.new(source.edited())
		_redirect_paths(source, READ, "for_reading")
		_redirect_paths(source, CONFIG_WRITE, "for_writing")
	source = _Source.new(source.edited())
	_redirect_paths(source, MEDIA_WRITE, "for_writing")
	_register_statics(source)
	return source.edited()


func _redirect_functions(source: _Source, script: String) -> void:
	for found in _pattern(r"(?<![\w.]|func )(?:%s)\b" % FUNCTIONS[script]).search_all(source.code):
		var function := found.get_string().split(".")[-1]
		# These two are taken, in any script.
		function = {"new": "create", "randomize": "reseed"}.get(function, function)
		source.replace(found.get_start(), found.get_end(), _call(script, function))


func _redirect_methods(source: _Source, script: String) -> void:
	for found in _pattern(r"\.(?:%s)" % METHODS[script]).search_all(source.code):
		_wrap_receiver(source, found.get_start(), _call(script, "of"), false)


func _redirect_tree_methods(source: _Source) -> void:
	for found in _pattern(r"\.(?:%s)" % TREE_METHODS).search_all(source.text):
		var dot := found.get_start()
		if source.code[dot] != ".":
			continue
		var is_timer := found.get_string() == ".create_timer" and not _defines_create_timer
		if is_timer or source.line_before(dot).ends_with("get_tree()"):
			_wrap_receiver(source, dot, _call("scene_tree", "typed"), true)
		elif source.code.substr(found.get_end(), 1) == "(":
			_wrap_receiver(source, dot, _call("scene_tree", "of"), false)


func _wrap_receiver(source: _Source, dot: int, function: String, keeps_type: bool) -> void:
	var start := source.receiver_start(dot)
	var line := source.line_before(start)
	var needs_type := _pattern(r": *=(?!.*\bfunc\b)").search(line) != null
	var receiver := source.code.substr(start, dot - start).strip_edges()
	if (keeps_type or not needs_type) and receiver not in ["", "super"]:
		source.wrap_in_call(start, dot, function)


func _redirect_paths(source: _Source, pattern: String, function: String) -> void:
	for found in _pattern(pattern).search_all(source.code):
		var start := found.get_end()
		var is_defined := source.line_before(found.get_start()).ends_with("func ")
		if not is_defined and source.code[start] not in "[{":
			var end := source.expression_end(start, ",)")
			source.wrap_in_call(start, end, _call("project_files", function))


## Puts a lambda before each static variable, which gives it its first value again.
func _register_statics(source: _Source) -> void:
	for found in _pattern(STATIC).search_all(source.code):
		var variable := found.get_string(1)
		var body := (
			_initialiser(source, variable, found.get_end()) if variable else "_static_init()"
		)
		var own := "_gdrl_%d_%d" % [source.text.hash(), found.get_start()]
		var note := "static var %s = %s(func(): %s); " % [own, _call("statics", "note"), body]
		source.replace(found.get_start(), found.get_start(), note)


func _initialiser(source: _Source, variable: String, after_name: int) -> String:
	var declaration := source.code.substr(after_name, 400)
	var type := _pattern(r"^ *: *(?![gs]et\b)(\w[\w.]*(?:\[[\w., ]*\])?)").search(declaration)
	var typed := ": " + type.get_string(1) if type != null else ""
	var rest := type.get_end() if type != null else 0
	var equals := _pattern(r"^ *:? *=").search(declaration.substr(rest))
	if equals == null:
		return "var _gdrl_blank%s; %s = _gdrl_blank" % [typed, variable]
	var start := after_name + rest + equals.get_end()
	if _pattern(r"^ *func\b").search(source.code.substr(start, 20)) != null:
		return "pass"
	return "%s = %s" % [variable, source.on_one_line(start, source.expression_end(start, ":;\n"))]


func _call(script: String, function: String) -> String:
	return 'preload("%s/%s.gd").%s' % [_folder, script, function]


func _pattern(text: String) -> RegEx:
	if not _patterns.has(text):
		_patterns[text] = RegEx.create_from_string("(*UCP)" + text)
	return _patterns[text]
