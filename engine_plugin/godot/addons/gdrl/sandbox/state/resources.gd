extends RefCounted
## Puts back the resources that a game has changed in play.
##
## A resource may be changed in the frame that loads it. So its first values come from a second copy
## of its file, which is loaded once.

const _Connections := preload("connections.gd")
const _GameScripts := preload("../scripts/game_scripts.gd")
const _Properties := preload("../../common/properties.gd")

const EXTENSIONS: Array[String] = [
	"tres", "res", "json", "tscn", "scn", "glb", "gltf", "blend", "fbx"
]

var _scripts: _GameScripts
var _connections: _Connections
var _not_loaded: Array = []
## Held, so that no episode reads them again.
var _files: Array[Resource] = []
## By resource: what its file stores.
var _stored := {}
## By resource: the properties that the game may change without a signal. Comparing all of them
## would take longer than the rest of a reload.
var _watched := {}
## Resources with a script whose variables hold other objects, in which a change cannot be seen.
var _opaque := {}
var _changed := {}


func _init(scripts: _GameScripts, connections: _Connections) -> void:
	_scripts = scripts
	_connections = connections
	for path in scripts.files:
		if path.get_extension() in EXTENSIONS:
			_not_loaded.append(path)


## Call this while the game still holds what it has loaded.
func note_loaded() -> void:
	var loaded := _not_loaded.filter(ResourceLoader.has_cached)
	var copies := {}
	for path: String in loaded:
		_not_loaded.erase(path)
		_files.append(load(path))
		seed(path.hash())
		_pair(ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE), path, copies, true)
	for copy: Resource in copies:
		_watch(copies[copy], copy)


func restore() -> void:
	for resource: Resource in _watched:
		if _watched[resource].differ_from(resource):
			_changed[resource] = true
	for resource: Resource in _changed.merged(_opaque):
		if resource.get_script() == null:
			_stored[resource].restore(resource)
		else:
			_rebuild(resource)
	_changed = {}


func cut_connections() -> void:
	for resource: Resource in _watched:
		if resource.get_script() != null:
			_connections.cut_from(resource)


## Runs its script's initialisers again.
func _rebuild(resource: Resource) -> void:
	var names := _Properties.names_of(resource, PROPERTY_USAGE_SCRIPT_VARIABLE)
	var earlier := names.map(resource.get)
	var script: Script = resource.get_script()
	resource.set_script(null)
	resource.set_script(script)
	_stored[resource].restore(resource)
	for index in names.size():
		if earlier[index] is Array or earlier[index] is Dictionary:
			var fresh: Variant = resource.get(names[index])
			resource.set(names[index], _Properties.refilled(earlier[index], fresh))


## Returns [param value] with the game's own resources in place of the copies from [param file].
func _pair(value: Variant, file: String, copies: Dictionary, is_main: bool = false) -> Variant:
	if value is Array or value is Dictionary:
		var paired: Variant = value.duplicate()
		for key: Variant in value if value is Dictionary else value.size():
			if typeof(value[key]) in [TYPE_OBJECT, TYPE_ARRAY, TYPE_DICTIONARY]:
				paired[key] = _pair(value[key], file, copies)
		return paired
	if value is not Resource or not (is_main or value.is_built_in()):
		return value
	if copies.has(value):
		return copies[value]
	var path: String = file if is_main else "%s::%s" % [file, value.resource_scene_unique_id]
	var own := ResourceLoader.get_cached_ref(path)
	if own is GDScript:
		_scripts.rewrite_built_in(own)
	elif value is PackedScene:
		_pair(value._bundled.variants, file, copies)
	elif own != null:
		copies[value] = own
		_stored[own] = _Properties.new()
		for name in _Properties.names_of(value):
			if not (name == &"_surfaces" or value is Image or value is Font):
				_stored[own].add(name, _pair(value.get(name), file, copies))
		_note_tracks(value)
	return own if own != null else value


func _note_tracks(resource: Resource) -> void:
	for track: int in resource.get_track_count() if resource is Animation else 0:
		var path: NodePath = resource.track_get_path(track)
		if path.get_subname_count() > 1:
			_scripts.add_mention(path.get_concatenated_subnames())


func _watch(resource: Resource, copy: Resource) -> void:
	var stored: _Properties = _stored[resource]
	var watched := _Properties.new()
	var variables := _Properties.names_of(copy, PROPERTY_USAGE_SCRIPT_VARIABLE)
	for index in stored.names.size():
		var name := stored.names[index]
		if (
			name in variables
			or _scripts.mentions(name.get_file() if resource is Material else name)
		):
			watched.add(name, stored.values[index])
	for name in variables:
		if name not in stored.names:
			watched.add(name, copy.get(name))
	var is_unsaved := func(one: Object) -> bool: return not (one is Resource and one.resource_path)
	if variables and _Properties.objects_in(watched.values).any(is_unsaved):
		_opaque[resource] = true
	if watched.names:
		_watched[resource] = watched
	if stored.differ_from(resource):
		_changed[resource] = true
	resource.changed.connect(_on_changed.bind(resource.get_instance_id()))


func _on_changed(id: int) -> void:
	_changed[instance_from_id(id)] = true
