@icon("icons/sync.svg")
class_name Bot
extends Node
## Plays a game with a policy that [code]gdrl train[/code] made with no code. It needs no script.
##
## Add it to the level, and it plays whenever a round is on. In the main scene, it also takes the
## way through the menus. Free it to hand the game back to a person.

enum _Stage { STARTING, WAITING, PLAYING }

const _Agent := preload("bot/agent.gd")
const _PolicyCache := preload("inference/policy_cache.gd")
const _Report := preload("common/report.gd")
const _Session := preload("runtime/session.gd")
const _Sync := preload("sync.gd")
const _WayIn := preload("bot/way_in.gd")

## A trainer waits this many seconds of game time for a round to begin.
const _PATIENCE := 30
## Under a trainer, a round begins up to this many seconds late, so that no two are quite the same.
const _LATEST_START := 0.25
## How often it looks whether a round has begun.
const _WAITING_TICKS := 10
const _NO_DESCRIPTION := (
	"The Bot node cannot play %s: %s.\n"
	+ "Give it the policy.onnx of a game that was trained with no code."
)
const _NO_WAY_IN := (
	"The game did not come into play in %d s: %s.\n"
	+ "Correct that in bot.yaml, or find it anew with gdrl discover."
)

static var _playing: Node

## The policy.onnx of a run. It carries all that was discovered about the game.
@export_file("*.onnx") var onnx_model_path := ""

## What bot.yaml holds. If it is empty as this node enters the tree, it is taken from the policy.
var description := {}

var _session: _Session
var _stage := _Stage.STARTING
var _way_in: _WayIn
var _agent: _Agent
var _ticks := 0


func _enter_tree() -> void:
	if is_instance_valid(_playing) and _playing != self and _playing.is_inside_tree():
		return
	# While gdrl plays the game, a bot that was shipped with it takes no part.
	if description.is_empty() and (OS.get_environment("GDRL_BOT") or not _read_policy()):
		return
	_playing = self
	_session = _Session.of(self)
	_session.tick.episodes_ended.connect(_on_tick)
	_session.scenes.unloading.connect(_start_again)
	if not is_instance_valid(_session.sync):
		_add_sync()
	if onnx_model_path.is_empty():
		_session.scenes.start_from(get_tree().current_scene.scene_file_path)
	elif owner != null and owner.scene_file_path != description.scene and not _is_in_level():
		reparent.call_deferred(get_tree().root)


func _exit_tree() -> void:
	if _session != null:
		_session.tick.episodes_ended.disconnect(_on_tick)
		_session.scenes.unloading.disconnect(_start_again)
		_session = null


func _is_in_level() -> bool:
	var scene := get_tree().current_scene
	return scene != null and scene.scene_file_path == description.scene


func _read_policy() -> bool:
	var file := _PolicyCache.load_file(onnx_model_path) if onnx_model_path else null
	if file != null and file.error.is_empty() and file.bot:
		description = file.bot
		return true
	var problem := "there is no such file" if file == null else file.error
	var named := onnx_model_path if onnx_model_path else "with no Onnx Model Path"
	_Report.fail(_NO_DESCRIPTION % [named, problem if problem else "it describes no game"])
	return false


func _add_sync() -> void:
	var sync := _Sync.new()
	sync.action_repeat = maxi(2, roundi(description.decision_seconds * _tick_rate()))
	sync.reload_on_reset = onnx_model_path.is_empty()
	if onnx_model_path:
		sync.control_mode = _Sync.ControlModes.ONNX_INFERENCE
	add_child(sync, false, INTERNAL_MODE_BACK)


func _start_again() -> void:
	if _agent != null:
		remove_child(_agent)
		_agent.queue_free()
	_agent = null
	_way_in = null
	_stage = _Stage.STARTING
	_ticks = 0


func _on_tick() -> void:
	if _stage == _Stage.PLAYING:
		if _agent.is_running():
			_agent.follow_game()
		if _agent.done and not _session.is_training():
			_start_again()
		return
	if _way_in == null:
		var steps: Array = description.get("start", [])
		var late := [{"wait": randf() * _LATEST_START}] if _session.is_training() else []
		_way_in = _WayIn.new(get_tree(), steps + late)
		if _is_in_level() and not _session.is_training():
			_way_in.skip_missing_buttons()
	_ticks += 1
	var is_due := _stage == _Stage.STARTING or _ticks % _WAITING_TICKS == 0
	if _way_in.advance() and _is_in_level() and is_due:
		_stage = _Stage.WAITING
		_begin_round()
	if _ticks == _PATIENCE * _tick_rate() and _session.is_training():
		_Report.fail(_NO_WAY_IN % [_PATIENCE, _obstacle()])


func _begin_round() -> void:
	var agent := _Agent.new()
	agent.describe(description, get_tree())
	if not agent.is_ready_to_play(get_tree()):
		agent.free()
		return
	if onnx_model_path:
		agent.control_mode = _Agent.ControlModes.ONNX_INFERENCE
		agent.onnx_model_path = onnx_model_path
	agent.name = "Agent"
	agent.process_mode = PROCESS_MODE_PAUSABLE
	_agent = agent
	_stage = _Stage.PLAYING
	add_child(agent)


func _obstacle() -> String:
	if _way_in.awaited():
		return "`start` clicks %s, which it does not offer" % _way_in.awaited()
	if _stage == _Stage.STARTING:
		return "`start` does not lead to the `scene` %s" % description.scene
	if description.has("player") and not has_node(description.player):
		return "it has no `player` %s" % description.player
	return "it is paused, or one of the `ends` holds from the start"


func _tick_rate() -> int:
	return ProjectSettings.get_setting("physics/common/physics_ticks_per_second")
