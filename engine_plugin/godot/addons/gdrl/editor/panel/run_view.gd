@tool
extends VBoxContainer
## Shows how far a command has come, and a run's curve with its reward terms.

const _LineChart := preload("../../inspector/line_chart.gd")
const _Widgets := preload("widgets.gd")

const TERM := "rewards/"

var status := _Widgets.paragraph()
var chart := _LineChart.new()

var _bar := ProgressBar.new()


func _init() -> void:
	_bar.visible = false
	chart.plot_height = _Widgets.scaled(110)
	chart.placeholder = "No episode yet"
	_Widgets.fill(self, [_bar, status, chart])


func begin(words: String) -> void:
	chart.visible = true
	status.text = words
	_bar.visible = true
	_bar.editor_preview_indeterminate = true
	_bar.indeterminate = true


func end(words: String) -> void:
	status.text = words
	_bar.visible = false


## Takes a `progress` event.
func show_progress(event: Dictionary) -> void:
	_bar.indeterminate = false
	_bar.max_value = event.total
	_bar.value = event.done
	status.text = "Step %s of %s" % [_LineChart.short(event.done), _LineChart.short(event.total)]
	if event.get("seconds_left") != null:
		var left := Time.get_time_string_from_unix_time(mini(event.seconds_left, 86399))
		status.text += ", %s left" % left.trim_prefix("00:")


## Takes a line of a run's metrics.
func add_metrics(line: Dictionary) -> void:
	if not line.has("episode_return"):
		return
	var values := {"return": line.episode_return}
	for key: String in line:
		if key.begins_with(TERM):
			values["  " + key.trim_prefix(TERM)] = line[key]
	# A lone unnamed term is the return itself.
	if values.size() == 2 and line.has(TERM + "other"):
		values = {"return": line.episode_return}
	chart.add(line.step, values)


## Draws what a run folder has recorded, up to that step.
func load_run(folder: String, last_step: float) -> void:
	chart.clear()
	chart.visible = true
	var file := FileAccess.open(folder.path_join("metrics.jsonl"), FileAccess.READ)
	var json := JSON.new()
	for text in file.get_as_text().split("\n", false) if file != null else PackedStringArray():
		if (
			json.parse(text) == OK
			and json.data is Dictionary
			and json.data.get("step", INF) <= last_step
		):
			add_metrics(json.data)
