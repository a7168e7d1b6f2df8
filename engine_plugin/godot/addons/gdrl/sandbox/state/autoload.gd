extends RefCounted
## Makes one autoload as new. Scripts hold the node itself, so it has to stay the same object.

const _Connections := preload("connections.gd")
const _Properties := preload("../../common/properties.gd")

var node: Node
var name: StringName
## What it had before it was stopped.
var process_mode: Node.ProcessMode

## Its script or its scene.
var _source: Resource
## Those of a new node of its class.
var _defaults: _Properties


func _init(autoload: Node, source: Resource) -> void:
	node = autoload
	name = autoload.name
	_source = source
	var blank: Node = ClassDB.instantiate(autoload.get_class())
	_defaults = _Properties.new(blank, _Properties.names_of(blank))
	blank.free()


## Takes it out of the tree. False if a thread of its own runs on, which would crash without it.
func leave() -> bool:
	if node.get_parent() != null:
		node.get_parent().remove_child(node)
	var is_running := func(held: Object) -> bool: return held is Thread and held.is_alive()
	return not _Properties.objects_held_by(node).any(is_running)


## Leaves a bare node. Returns the objects that it held.
func strip(connections: _Connections) -> Array:
	var held := _Properties.objects_held_by(node)
	for child in node.get_children():
		child.free()
	connections.cut_from(node, true)
	_Connections.cut_to(node)
	node.set_script(null)
	for key in node.get_meta_list():
		node.remove_meta(key)
	for group in node.get_groups():
		node.remove_from_group(group)
	for callback: String in ["", "_input", "_shortcut_input", "_unhandled_input"]:
		node.call("set_process" + callback, false)
	node.set_process_unhandled_key_input(false)
	node.set_physics_process(false)
	_defaults.restore(node)
	node.name = name
	return held


## Does what instantiating it does.
func build() -> void:
	if _source is Script:
		node.set_script(_source)
		return
	var donor: Node = _source.instantiate()
	node.set_script(donor.get_script())
	for property in _Properties.names_of(donor):
		if not _Properties.are_equal(node.get(property), donor.get(property)):
			node.set(property, donor.get(property))
	_take_connections_of(donor)
	for child in donor.get_children():
		if child.owner == null:
			child.free()  # The script's _init() made it, and has made the node its own.
	donor.replace_by(node, true)
	for inner in [node] + node.find_children("*"):
		for property in _Properties.names_of(inner, PROPERTY_USAGE_SCRIPT_VARIABLE):
			if is_same(inner.get(property), donor):
				inner.set(property, node)
	donor.free()


## Moves the connections that the scene has saved.
func _take_connections_of(donor: Node) -> void:
	var connections := donor.get_incoming_connections()
	for entry in donor.get_signal_list():
		connections.append_array(donor.get_signal_connection_list(entry.name))
	for connection in connections:
		var old: Callable = connection.callable
		if not connection.flags & CONNECT_PERSIST or not connection.signal.is_connected(old):
			continue
		connection.signal.disconnect(old)
		var source: Object = connection.signal.get_object()
		var callable := Callable(
			node if old.get_object() == donor else old.get_object(), old.get_method()
		)
		if old.get_bound_arguments_count() > 0:
			callable = callable.bindv(old.get_bound_arguments())
		if old.get_unbound_arguments_count() > 0:
			callable = callable.unbind(old.get_unbound_arguments_count())
		(node if source == donor else source).connect(
			connection.signal.get_name(), callable, connection.flags
		)
