@tool
extends ScrollContainer
## The gdrl dock. Each button runs one of gdrl's commands, and shows its events.

const _Command := preload("command.gd")
const _DescriptionView := preload("description_view.gd")
const _FindingList := preload("finding_list.gd")
const _Installation := preload("installation.gd")
const _MessageLog := preload("message_log.gd")
const _PathField := preload("path_field.gd")
const _PolicySetter := preload("policy_setter.gd")
const _ProjectFiles := preload("project_files.gd")
const _RunList := preload("run_list.gd")
const _RunView := preload("run_view.gd")
const _SetupView := preload("setup_view.gd")
const _Widgets := preload("widgets.gd")

const ADDED := "Read train_agent.gd, and change what you like. Then press Train."
const USED := "The policy now plays %s. Save it, and run that scene. Undo takes this back."
## What `gdrl new --agent` writes.
const BOT_SCENE := "res://train.tscn"
## How often the list follows the checkpoints of a run that is training.
const LIST_MSEC := 30_000

var installation := _Installation.new()
var scene := _PathField.new("The main scene", ["*.tscn, *.scn"])
var config := _PathField.new("Optional", ["*.yaml, *.yml"])
var train_button := _Widgets.button(
	"Train", "Play", "Trains with no window, at full speed.", _train
)
var stop_button := _Widgets.button("Stop", "Stop", "Saves the run, and ends it.", _stop)
var check_button := _Widgets.button("Check", "StatusSuccess", "Looks for faults.", _check.bind(""))
var playtest_button := _Widgets.button(
	"Playtest", "Search", "Searches the game for bugs, for five minutes.", _playtest
)
var add_button := _Widgets.button(
	"Write an Agent", "Add", "Writes a script to go on with.", _add_bot
)
var view := _RunView.new()
var description := _DescriptionView.new()
var messages := _MessageLog.new()
var finding_list := _FindingList.new()
var run_list := _RunList.new()

var _history: EditorUndoRedoManager
var _main := VBoxContainer.new()
## Training, a playtest, a check, or adding a bot. Only one of these runs at a time.
var _job: _Command
var _watching: _Command
var _has_searched := false
var _listed_at := 0


func _init(history: EditorUndoRedoManager = null) -> void:
	name = "gdrl"
	_history = history
	horizontal_scroll_mode = SCROLL_MODE_DISABLED
	auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	var form := GridContainer.new()
	form.columns = 2
	_Widgets.fill(form, [_Widgets.heading("Scene"), scene, _Widgets.heading("Config"), config])
	var actions: Array[Control] = [
		train_button, stop_button, playtest_button, check_button, add_button
	]
	var row := _Widgets.fill(HFlowContainer.new(), actions)
	_Widgets.fill(_main, [form, row, view, messages, finding_list, description, run_list])
	var page := _Widgets.fill(VBoxContainer.new(), [_SetupView.new(installation), _main])
	page.size_flags_horizontal = SIZE_EXPAND_FILL
	page.size_flags_vertical = SIZE_EXPAND_FILL
	_main.size_flags_vertical = SIZE_EXPAND_FILL
	_main.visible = false
	add_child(page)
	add_child(installation)
	installation.changed.connect(_on_installation_changed)
	run_list.selected.connect(_on_run_selected)
	run_list.asked.connect(_on_asked)
	finding_list.replay_asked.connect(_replay)
	visibility_changed.connect(_on_shown, CONNECT_DEFERRED)
	scene.path = _recall("scene", BOT_SCENE)
	config.path = _recall("config", "res://ppo.yaml")
	_update_buttons()


func _ready() -> void:
	var settings := EditorInterface.get_editor_settings()
	if not settings.get_project_metadata("gdrl", "was_shown", false):
		settings.set_project_metadata("gdrl", "was_shown", true)
		# The editor restores its layout after it has loaded the plugins.
		get_tree().create_timer(1.0).timeout.connect(reveal)


## Makes its tab the current one, which a narrow dock may have scrolled out of sight.
func reveal() -> void:
	var tab: Node = self
	while tab != null and tab.get_parent() is not TabContainer:
		tab = tab.get_parent()
	if tab != null:
		tab.show()


## Asks every command to save and end. They do so after the editor has gone, if need be.
func stop_all() -> void:
	for child in get_children():
		if child is _Command:
			child.stop()


## No process is started before the panel is first looked at.
func _on_shown() -> void:
	if is_visible_in_tree() and not _has_searched:
		_has_searched = true
		installation.search()
	elif is_visible_in_tree() and installation.program:
		_list_runs()


func _on_installation_changed() -> void:
	_main.visible = not installation.program.is_empty()
	if _main.visible:
		finding_list.load_folder(_ProjectFiles.playtest_folder(_scene()))
		_list_runs()


func _train() -> void:
	if not _has_scene():
		return
	var folder := _ProjectFiles.new_run_folder(_scene())
	var words := ["train", "--env-path", _ProjectFiles.absolute(_scene()), "--run-dir", folder]
	words += description.flags() if _scene() != BOT_SCENE else []
	view.chart.clear()
	_run_training(
		words + (["--config", _ProjectFiles.absolute(config.path)] if config.path else [])
	)


func _resume(run: Dictionary) -> void:
	var more := ["--timesteps", str(2 * int(run.timesteps))] if run.step >= run.timesteps else []
	if run.minutes != null and run.seconds >= 60 * run.minutes:
		more = ["--minutes", str(2 * run.minutes)]
	_run_training(["train", "--resume", "--run-dir", run.run] + _game_of(run) + more)


func _run_training(words: Array) -> void:
	var outcome := {}
	_begin_job(words, "Starting the game…")
	_job.received.connect(_on_training_event.bind(outcome))
	var has_failed: bool = await _job.ended
	var saved := "The run is saved." if outcome.get("policies") else "Nothing was saved."
	var score: Variant = outcome.get("score")
	if score is Dictionary and score.has("mean_return"):
		saved += " As it ships, the bot scores %s." % String.num(score.mean_return, 2)
	var ending := "Training failed." if has_failed else "Stopped."
	_end_job(("Training is complete." if outcome.get("complete") else ending) + " " + saved)
	if outcome:
		_list_runs(outcome.run)


func _on_training_event(event: Dictionary, outcome: Dictionary) -> void:
	match event.event:
		"message":
			if event.level == "info":
				view.status.text = event.text
		"discovered":
			description.show_text(event.text)
		"started":
			view.load_run(event.run, event.step)
		"progress":
			if not _job.is_stopping:
				view.show_progress(event)
		"metrics":
			view.add_metrics(event.metrics)
			if Time.get_ticks_msec() - _listed_at > LIST_MSEC:
				_list_runs()
		"finished":
			outcome.merge(event)


func _check(path: String, run: Dictionary = {}) -> void:
	if path or _has_scene():
		var game := _ProjectFiles.absolute(path if path else _scene())
		var own: Array = [run.run] if run.get("is_described") else []
		if run.is_empty() and _scene() != BOT_SCENE:
			own = description.flags()
		var job := _begin_job(["check", "--env-path", game] + own, "Checking…")
		var has_failed: bool = await job.ended
		var verdict := "The check found a fault." if has_failed else "The check found no fault."
		_end_job(verdict if has_failed or job.result else "Stopped.")


func _playtest() -> void:
	if not _has_scene():
		return
	var folder := _ProjectFiles.playtest_folder(_scene())
	var words := ["playtest", _ProjectFiles.absolute(_scene()), "--output", folder]
	var job := _begin_job(
		words + (description.flags() if _scene() != BOT_SCENE else []), "Starting…"
	)
	view.chart.visible = false
	finding_list.forget()
	job.received.connect(_on_playtest_event)
	var has_failed: bool = await job.ended
	finding_list.load_folder(folder)
	if job.result:
		var count: int = job.result.findings.size()
		_end_job("The playtest has %d finding%s." % [count, "" if count == 1 else "s"])
	else:
		_end_job("The playtest failed." if has_failed else "Stopped.")


func _on_playtest_event(event: Dictionary) -> void:
	if event.event == "finding":
		finding_list.add(event)
	elif event.event == "activity" and not _job.is_stopping:
		view.status.text = event.text


func _replay(finding: Dictionary) -> void:
	_save()
	var game := _ProjectFiles.absolute("res://")
	var replay := _start(["replay", finding.replay, "--env-path", game, "--watch"])
	var still_happens: bool = await replay.ended
	if replay.result and not still_happens:
		messages.say("info", "%s no longer happens." % finding.replay.get_file())


func _add_bot() -> void:
	var words := ["new", "--agent", _ProjectFiles.absolute("res://")] + description.flags()
	var job := _begin_job(
		words + (["--scene", scene.path] if scene.path else []),
		"Playing the game, to find out how…"
	)
	await job.ended
	var written := job.result
	_end_job(ADDED if written else "No bot was added.")
	if written:
		scene.path = written.scene
		EditorInterface.get_resource_filesystem().scan()
		EditorInterface.open_scene_from_path(written.scene)
		# A scene that opens chooses the main screen, a moment later.
		await get_tree().create_timer(0.3).timeout
		EditorInterface.set_main_screen_editor("Script")
		EditorInterface.edit_script(load(written["script"]))


func _watch(run: Dictionary) -> void:
	if is_instance_valid(_watching):
		_watching.stop()
		return
	_save()
	_watching = _start(["eval", run.run, "--watch"] + _game_of(run))
	run_list.buttons.watch.text = "Stop Watching"
	await _watching.ended
	run_list.buttons.watch.text = "Watch"
	if _watching.result.get("mean_return") != null:
		var score := [run.run.get_file(), _watching.result.mean_return, _watching.result.episodes]
		messages.say("info", "%s had a mean return of %.2f in %d episode(s)." % score)


func _use_policy(run: Dictionary) -> void:
	var export := _start(["export", run.run, "--output", _ProjectFiles.new_policy_file(run)])
	messages.say("info", "Exporting %s…" % run.run.get_file())
	await export.ended
	var files: Dictionary = export.result.get("policies", {})
	if files.is_empty():
		return
	for policy: String in files:
		files[policy] = ProjectSettings.localize_path(files[policy])
	EditorInterface.get_resource_filesystem().scan()
	var path := _scene_of(run)
	EditorInterface.open_scene_from_path(path)
	var root := EditorInterface.get_edited_scene_root()
	if root == null or root.scene_file_path != path:
		messages.say(
			"error", "%s is exported, but %s cannot be opened." % [files.values()[0], path]
		)
		return
	var left: Array[String] = []
	if run.is_described:
		_PolicySetter.add_bot(_history, root, files.values()[0])
	else:
		left = _PolicySetter.apply(_history, root, files)
	messages.say("warning" if left else "info", "\n".join(left) if left else USED % path)


func _on_asked(action: String, run: Dictionary) -> void:
	match action:
		"resume":
			_resume(run)
		"watch":
			_watch(run)
		"check":
			_check(_scene_of(run), run)
		"use":
			_use_policy(run)


func _on_run_selected(run: Dictionary) -> void:
	if _job == null:
		view.load_run(run.run, run.step)


func _list_runs(wanted: String = "") -> void:
	_listed_at = Time.get_ticks_msec()
	var runs := await _runs_in(_ProjectFiles.absolute(_ProjectFiles.RUNS))
	var beside := await _runs_in(_ProjectFiles.runs_beside())
	runs += beside.filter(_ProjectFiles.is_of_project)
	runs.sort_custom(_ProjectFiles.has_trained_later)
	run_list.show_runs(runs, wanted)


func _runs_in(folder: String) -> Array:
	if not DirAccess.dir_exists_absolute(folder):
		return []
	var listing := _start(["runs", folder])
	await listing.ended
	return listing.result.get("runs", [])


func _start(words: Array) -> _Command:
	var command := _Command.new()
	command.received.connect(_show_if_message)
	add_child(command)
	command.start(installation.program, words)
	return command


func _show_if_message(event: Dictionary) -> void:
	if event.event == "message" and event.level != "info" and event not in messages.messages:
		messages.add(event)


func _begin_job(words: Array, status: String) -> _Command:
	var settings := EditorInterface.get_editor_settings()
	settings.set_project_metadata("gdrl", "scene", scene.path)
	settings.set_project_metadata("gdrl", "config", config.path)
	messages.forget()
	_save()
	view.begin(status)
	_job = _start(words)
	_update_buttons()
	return _job


func _save() -> void:
	if not _ProjectFiles.save_for_gdrl():
		messages.say("warning", "A script has unsaved changes. The game runs without them.")


func _end_job(status: String) -> void:
	_job = null
	view.end(status)
	_update_buttons()


func _stop() -> void:
	_job.stop()
	view.begin("Saving and stopping…")
	_update_buttons()


func _update_buttons() -> void:
	train_button.visible = _job == null
	stop_button.visible = _job != null
	stop_button.disabled = _job != null and _job.is_stopping
	playtest_button.disabled = _job != null
	check_button.disabled = _job != null
	add_button.disabled = _job != null
	add_button.visible = not FileAccess.file_exists(BOT_SCENE)
	run_list.is_busy = _job != null


func _has_scene() -> bool:
	if _scene().is_empty():
		view.end("Choose a scene first. The project has no main scene.")
	return not _scene().is_empty()


func _scene() -> String:
	return scene.path if scene.path else _ProjectFiles.main_scene()


func _scene_of(run: Dictionary) -> String:
	var own := _ProjectFiles.scene_of(run)
	return own if own else ProjectSettings.localize_path(_ProjectFiles.absolute(_scene()))


## A run from Play names no game, and one that was moved here names a game that is gone.
func _game_of(run: Dictionary) -> Array:
	var game: String = run.env_path if run.env_path else ""
	if game and (FileAccess.file_exists(game) or DirAccess.dir_exists_absolute(game)):
		return []
	return ["--env-path", _ProjectFiles.absolute(_scene_of(run))]


## Returns what the field held last time, or at first [param usual] if the project has that file.
func _recall(field: String, usual: String) -> String:
	var first := usual if FileAccess.file_exists(usual) else ""
	return EditorInterface.get_editor_settings().get_project_metadata("gdrl", field, first)
