extends RefCounted
## Puts back the settings of the engine that the game's scripts may have changed.

const _GameScripts := preload("../scripts/game_scripts.gd")
const _Properties := preload("properties.gd")

const OF_ENGINE: Array[String] = ["physics_ticks_per_second", "max_physics_steps_per_frame"]
const OF_INPUT: Array[String] = ["mouse_mode", "use_accumulated_input", "emulate_touch_from_mouse"]
const OF_TREE: Array[String] = ["auto_accept_quit", "physics_interpolation"]
const WORLDS: Array[StringName] = [&"world_2d", &"world_3d"]
## A person may move or resize a window that is shown.
const OF_SHOWN_WINDOW: Array[StringName] = [&"size", &"position", &"mode", &"current_screen"]

var _root: Window
## By object.
var _properties := {}
var _metadata := {}
var _singletons := Engine.get_singleton_list()
var _locale := TranslationServer.get_locale()
var _clear_color := RenderingServer.get_default_clear_color()
var _buses: AudioBusLayout
## By action: its dead zone and its events. Empty if no script names the Input Map.
var _actions := {}


func _init(tree: SceneTree, scripts: _GameScripts) -> void:
	_root = tree.root
	var is_shown := DisplayServer.get_name() != "headless"
	var is_the_games := func(name: StringName) -> bool:
		return (
			scripts.mentions(name)
			and name not in WORLDS
			and not (is_shown and name in OF_SHOWN_WINDOW)
		)
	var of_root := _Properties.names_of(_root).filter(is_the_games)
	_remember(_root, of_root + [&"canvas_transform", &"global_canvas_transform"])
	_remember(Engine, OF_ENGINE.filter(scripts.mentions))
	_remember(Input, OF_INPUT.filter(scripts.mentions))
	_remember(tree, OF_TREE.filter(scripts.mentions))
	if scripts.mentions("ProjectSettings.set"):
		_remember(ProjectSettings, _Properties.names_of(ProjectSettings))
	if scripts.mentions("AudioServer"):
		_buses = AudioServer.generate_bus_layout()
	for action in InputMap.get_actions() if scripts.mentions("InputMap") else []:
		_actions[action] = _binding_of(action)


func restore() -> void:
	for object: Object in _properties:
		_properties[object].restore(object)
		for key in object.get_meta_list():
			if key not in _metadata[object]:
				object.remove_meta(key)
	if _properties.has(ProjectSettings):
		_remove_new_settings()
	for singleton in Engine.get_singleton_list():
		if singleton not in _singletons:
			Engine.unregister_singleton(singleton)
	if TranslationServer.get_locale() != _locale:
		TranslationServer.set_locale(_locale)
	RenderingServer.set_default_clear_color(_clear_color)
	if _buses != null:
		AudioServer.set_bus_layout(_buses)
	if _actions:
		_restore_input_map()


func _remember(object: Object, names: Array) -> void:
	_properties[object] = _Properties.new(object, names)
	_metadata[object] = object.get_meta_list()


func _remove_new_settings() -> void:
	var known: Array[StringName] = _properties[ProjectSettings].names
	var names := _Properties.names_of(ProjectSettings)
	for name in names if names.size() > known.size() else []:
		if name not in known:
			ProjectSettings.set_setting(name, null)


func _restore_input_map() -> void:
	for action in InputMap.get_actions():
		var is_changed: bool = _actions.get(action, []) != _binding_of(action)
		if is_changed and not action.begins_with("gdrl/"):
			InputMap.erase_action(action)
	for action: StringName in _actions:
		if not InputMap.has_action(action):
			InputMap.add_action(action, _actions[action][0])
			for event: InputEvent in _actions[action][1]:
				InputMap.action_add_event(action, event)


func _binding_of(action: StringName) -> Array:
	return [InputMap.action_get_deadzone(action), InputMap.action_get_events(action)]
