extends RefCounted
## Samples params such as {"uniform": [5, 15]}, which get a new value for each episode.

const KINDS: Array[String] = ["uniform", "integers", "choice"]


static func keys_in(params: Dictionary) -> Array:
	var is_drawn := func(key: Variant) -> bool:
		var rule: Variant = params[key]
		return rule is Dictionary and rule.size() == 1 and str(rule.keys()[0]) in KINDS
	return params.keys().filter(is_drawn)


## Returns the params with [param keys] sampled. Each key has its own seed, so that adding one
## leaves the others as they were.
static func resolve(params: Dictionary, keys: Array, seed_key: String) -> Dictionary:
	var drawn := params.duplicate()
	var rng := RandomNumberGenerator.new()
	for key: Variant in keys:
		rng.seed = seed_for("%s/%s" % [seed_key, key])
		var values: Array = params[key].values()[0]
		match params[key].keys()[0]:
			"uniform":
				drawn[key] = lerpf(values[0], values[1], rng.randf())
			"integers":
				drawn[key] = rng.randi_range(values[0], values[1])
			"choice":
				drawn[key] = values[rng.randi_range(0, values.size() - 1)]
	return drawn


static func seed_for(seed_key: String) -> int:
	return seed_key.sha256_buffer().decode_s64(0)
