extends RefCounted
## Stands in for the calls that open a link or start a program. A game that gdrl plays without an
## agent of its own does neither, since nobody has said what its buttons do.

static var _are_blocked := false


static func block(tree: SceneTree) -> void:
	_are_blocked = true
	tree.node_added.connect(_disarm)


static func shell_open(uri: String) -> Error:
	return OK if _are_blocked else OS.shell_open(uri)


static func shell_show_in_file_manager(path: String, open_folder: bool = true) -> Error:
	return OK if _are_blocked else OS.shell_show_in_file_manager(path, open_folder)


static func alert(text: String, title: String = "Alert!") -> void:
	if not _are_blocked:
		OS.alert(text, title)


static func execute(
	path: String,
	arguments: PackedStringArray,
	output: Array = [],
	read_stderr: bool = false,
	open_console: bool = false
) -> int:
	return -1 if _are_blocked else OS.execute(path, arguments, output, read_stderr, open_console)


static func execute_with_pipe(
	path: String, arguments: PackedStringArray, blocking: bool = true
) -> Dictionary:
	return {} if _are_blocked else OS.execute_with_pipe(path, arguments, blocking)


static func create_process(path: String, arguments: PackedStringArray, console := false) -> int:
	return -1 if _are_blocked else OS.create_process(path, arguments, console)


static func create_instance(arguments: PackedStringArray) -> int:
	return -1 if _are_blocked else OS.create_instance(arguments)


static func open_with_program(program: String, paths: PackedStringArray) -> Error:
	return OK if _are_blocked else OS.open_with_program(program, paths)


static func _disarm(node: Node) -> void:
	if node is LinkButton:
		node.uri = ""
