extends RefCounted
## Converts a discrete action of several branches to a key for each branch, and back.
##
## Each function takes the number of branches by the key that the game declared.


static func key_of(key: String, branch: int) -> String:
	return "%s_%d" % [key, branch]


## For a mask or a demonstration. What has the wrong form is left for its reader to refuse.
static func split(values: Variant, branches: Dictionary) -> Variant:
	if values is not Dictionary:
		return values
	var result: Dictionary = {}.merged(values)
	for key: String in branches:
		var parts: Variant = values.get(key)
		if typeof(parts) >= TYPE_ARRAY and parts.size() == branches[key]:
			result.erase(key)
			for branch: int in branches[key]:
				result[key_of(key, branch)] = parts[branch]
	return result


static func join(action: Dictionary, branches: Dictionary) -> void:
	for key: String in branches:
		action[key] = []
		for branch: int in branches[key]:
			action[key].append(action[key_of(key, branch)])
			action.erase(key_of(key, branch))
