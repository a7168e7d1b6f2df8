extends "../../ai_controller_2d.gd"
## The base of the agents that gdrl adds to a game, to play given inputs from a fresh start.

const _Sandbox := preload("../../sandbox/sandbox.gd")
const _Sync := preload("../../sync.gd")
const _VirtualDevice := preload("../../input/virtual_device.gd")

var _session: _Session
var _sync := _Sync.new()


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	decide_on_request = true
	reset_after = 0
	# Presses take effect as they will for a bot only if this decides as a tick ends too.
	# A game that may have mouse look may also need a display for it.
	input_actions = [{"mouse": 1} if _Sandbox.current.scripts.mentions("relative") else "key:F35"]
	_sync.reload_on_reset = true
	add_child(_sync)


func _ready() -> void:
	_session = _Session.of(self)
	_session.scenes.start_from(get_tree().current_scene.scene_file_path)
	_session.tick.episodes_ended.connect(_on_tick)
	_session.scenes.unloading.connect(_VirtualDevice.release_all)


func get_obs() -> Dictionary:
	return {"none": 0.0}


func _on_tick() -> void:
	pass


func _describe_project() -> Dictionary:
	var actions := {}
	for action in InputMap.get_actions():
		var keys := []
		for event in InputMap.action_get_events(action):
			if event is InputEventKey:
				var code: Key = event.keycode if event.keycode else event.physical_keycode
				keys.append(OS.get_keycode_string(code))
		actions[action] = keys
	var view := get_viewport_rect().size
	var camera := get_viewport().get_camera_2d()
	view /= camera.zoom if camera != null else Vector2.ONE
	var code := _Sandbox.current.scripts.all_sources()
	var scene := get_tree().current_scene
	return {
		"actions": actions,
		"view": [view.x, view.y],
		"root": str(scene.get_path()) if scene != null else "",
		"code": code,
		"keys": _keys_in(code),
	}


## The keys that scripts name, as in KEY_SPACE.
func _keys_in(code: String) -> Array:
	var keys := {}
	for found in RegEx.create_from_string(r"\bKEY_(\w+)").search_all(code):
		var key := OS.find_keycode_from_string(found.get_string(1).replace("KP_", "Kp "))
		if key != KEY_NONE:
			keys[OS.get_keycode_string(key)] = true
	return keys.keys()
