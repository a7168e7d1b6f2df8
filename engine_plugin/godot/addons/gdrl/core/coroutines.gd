extends RefCounted
## Calls a controller's methods in a way that shows whether they stopped at an await.

## Told once of each script's method that awaits, with the controller and the end of a sentence.
static var on_await: Callable

static var _reported := {}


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
	if result_of(node, method, arguments).is_empty() and not _reported.has(key):
		_reported[key] = true
		on_await.call(node, problem_with(method))


static func problem_with(method: String) -> String:
	var problem := "awaits in %s(), and gdrl does not wait for it.\n" % method
	if method == "on_episode_begin":
		return (
			problem
			+ "The first observation is taken at the await, before the rest has run. "
			+ "Reset everything at once, or turn on Sync.reload_on_reset."
		)
	return problem + "Remove the await: game time stands still until this method returns."
