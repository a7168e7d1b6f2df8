extends RefCounted
## Puts back the settings of the engine that the game's scripts may have changed.

const _GameScripts := preload("../scripts/game_scripts.gd")
const _Properties := preload("../../common/properties.gd")

const OF_CAMERAS: Array[StringName] = [&"canvas_transform", &"global_canvas_transform"]
const OF_INPUT: Array[String] = ["mouse_mode", "use_accumulated_input", "emulate_touch_from_mouse"]
const OF_TREE: Array[String] = ["auto_accept_quit", "physics_interpolation"]
## The project settings that say where user:// is, and how rewritten scripts compile.
const OF_SANDBOX: Array[String] = ["application/config/", "debug/gdscript/"]
const WORLDS: Array[StringName] = [&"world_2d", &"world_3d"]
## A person may move or resize a window that is shown.
const OF_SHOWN_WINDOW: Array[StringName] = [&"size", &"position", &"mode", &"current_screen"]

var _root: Window
## By object.
var _properties := {}
var _metadata := {}
var _setting_count := 0
var _singletons := Engine.get_singleton_list()
var _locale := TranslationServer.get_locale()
var _clear_color := RenderingServer.get_default_clear_color()
var _buses := AudioServer.generate_bus_layout()
## By action: its dead zone and its events.
var _actions := {}


## Call this before any of the game's nodes enters the tree.
func _init(tree: SceneTree) -> void:
	_root = tree.root
	var left_alone := WORLDS + ([] if DisplayServer.get_name() == "headless" else OF_SHOWN_WINDOW)
	var is_wanted := func(name: StringName) -> bool: return name not in left_alone
	_remember(_root, _Properties.names_of(_root).filter(is_wanted) + OF_CAMERAS)
	_remember(Engine, ["physics_ticks_per_second"])
	_remember(Input, OF_INPUT)
	_remember(tree, OF_TREE)
	_remember(ProjectSettings, _project_settings())
	for action in InputMap.get_actions():
		_actions[action] = _binding_of(action)


## Forgets what no script names, since putting all back would make each reload slow.
func narrow_to(scripts: _GameScripts) -> void:
	var is_named := func(name: StringName) -> bool:
		return name in OF_CAMERAS or scripts.mentions(name)
	for object: Object in _properties:
		if object != ProjectSettings:
			_properties[object].keep_only(is_named)
	if not scripts.mentions("ProjectSettings.set"):
		_properties.erase(ProjectSettings)
	_buses = _buses if scripts.mentions("AudioServer") else null
	_actions = _actions if scripts.mentions("InputMap") else {}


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


func _project_settings() -> Array:
	var is_the_games := func(name: StringName) -> bool: return not OF_SANDBOX.any(name.begins_with)
	return _Properties.names_of(ProjectSettings).filter(is_the_games)


func _remove_new_settings() -> void:
	if ProjectSettings.get_property_list().size() == _setting_count:
		return
	for name: StringName in _project_settings():
		if name not in _properties[ProjectSettings].names:
			ProjectSettings.set_setting(name, null)
	_setting_count = ProjectSettings.get_property_list().size()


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
