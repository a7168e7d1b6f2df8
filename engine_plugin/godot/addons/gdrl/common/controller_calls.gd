extends RefCounted
## Calls a controller's methods in a way that shows whether they stopped at an await.

const _Report := preload("report.gd")

static var _overridden := {}


## Whether the game's script has a method of its own in place of the controller's.
static func overrides(node: Node, method: String) -> bool:
	var key := [node.get_script().get_instance_id(), method]
	if not _overridden.has(key):
		var is_it := func(entry: Dictionary) -> bool: return entry.name == method
		_overridden[key] = node.get_script().get_script_method_list().filter(is_it).size() > 1
	return _overridden[key]


## Returns the method's result in an Array, which is empty if the method stopped at an await. A
## plain call would be a script error then.
static func result_of(node: Node, method: String, arguments: Array = []) -> Array:
	var result := [null].map(Callable(node, method).bindv(arguments).unbind(1))
	if result[0] is Object and result[0].get_class() == "GDScriptFunctionState":
		return []
	return result


## Calls a method whose result is not needed, and warns if it has not finished.
static func call_and_warn(node: Node, method: String, arguments: Array = []) -> void:
	var key := [node.get_script().get_instance_id(), method]
	if result_of(node, method, arguments).is_empty() and _Report.is_news(key):
		var message := "Agent %s %s" % [node._gdrl.path, problem_with(method)]
		push_warning("gdrl: " + message)
		_Report.warn_trainer(message)


static func problem_with(method: String) -> String:
	var problem := "awaits in %s(), and gdrl does not wait for it.\n" % method
	if method == "on_episode_begin":
		return (
			problem
			+ "The first observation is taken at the await, before the rest has run. "
			+ "Reset everything at once, or turn on Sync.reload_on_reset."
		)
	return problem + "Remove the await: game time stands still until this method returns."
