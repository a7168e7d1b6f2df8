extends "scripted_agent.gd"
## Plays the inputs that `gdrl discover` gives it, and reports what the game did.
##
## It is an agent, so that each trial is an episode with a fresh start. Its only decision comes when
## the trial is over, and has the record as its info.

const _Choices := preload("../../bot/choices.gd")
const _Recorder := preload("recorder.gd")
const _WayIn := preload("../../bot/way_in.gd")

const LONGEST_WAY_IN := 20.0

var _rate: int = ProjectSettings.get_setting("physics/common/physics_ticks_per_second")
var _trial := {}
var _way_in: _WayIn
var _choices: _Choices
var _recorder: _Recorder
## Negative during the way in.
var _tick := 0
var _next_input := 0
var _scene_id := 0
## For each sample: the scene's file, whether that is still the first, and whether it is paused.
var _moments := []
var _record := ""


func _init() -> void:
	super()
	name = "Trials"


func on_episode_begin() -> void:
	_trial = JSON.parse_string(params.get("trial", "{}"))
	_way_in = _WayIn.new(get_tree(), _trial.get("start", []))
	_choices = _Choices.new(get_tree())
	_recorder = null
	_tick = 0
	_next_input = 0
	_moments = []
	_record = ""


func get_info() -> Dictionary:
	if _record.is_empty() and _trial:
		_finish("quit")
	return {"record": _record}


func _on_tick() -> void:
	if _trial.is_empty() or _record or done:
		return
	if _recorder == null and not _way_in.advance():
		_tick += 1
		if _tick > LONGEST_WAY_IN * _rate:
			_finish("no_way_in")
		return
	var scene := get_tree().current_scene
	if _recorder == null:
		_recorder = _Recorder.new(get_tree())
		_scene_id = scene.get_instance_id() if scene != null else 0
		_tick = 0
	if _tick % int(_trial.sample_ticks) == 0:
		_recorder.sample()
		var is_first := scene != null and scene.get_instance_id() == _scene_id
		_moments.append([scene.scene_file_path if scene else "", is_first, _choices.is_paused()])
		if _tick >= _trial.ticks:
			_finish("time")
		elif _trial.stops_at_end and scene != null and not is_first:
			_finish("scene")
		elif _trial.stops_at_end and _recorder.has_new_button:
			_finish("button")
	if _record.is_empty() and _trial.stops_at_end and not _choices.advance(1.0 / _rate):
		_finish("pause")
	if _record.is_empty():
		_play_inputs()
	_tick += 1


## Each input is a tick, a name and a value.
func _play_inputs() -> void:
	while _next_input < _trial.inputs.size() and _trial.inputs[_next_input][0] <= _tick:
		var input: Array = _trial.inputs[_next_input]
		_next_input += 1
		if input[1] == "@pointer":
			_VirtualDevice.point_at(Vector2(input[2][0], input[2][1]))
		elif input[1] == "@look":
			_VirtualDevice.move_mouse(Vector2(input[2][0], input[2][1]))
		elif not (input[2] and _choices.is_paused() and _trial.stops_at_end):
			_VirtualDevice.set_strength(input[1], input[2])


func _finish(cause: String) -> void:
	var record := _recorder.result() if _recorder != null else {}
	record.merge({"cause": cause, "moments": _moments, "choices": _choices.count})
	if _trial.get("describes"):
		record["project"] = _describe_project()
	_record = JSON.stringify(record, "", false)
	_recorder = null
	request_decision()
