extends AIController2D
## Observes 64 floats, and does nothing. With BENCHMARK_ARRAY set, they are a plain Array.

var _values: Variant = [] if OS.has_environment("BENCHMARK_ARRAY") else PackedFloat32Array()
var _push := 0.0


func _init() -> void:
	for index in 64:
		_values.append(randf())


func get_obs() -> Dictionary:
	return {"obs": _values}


func get_reward() -> float:
	return _push


func get_action_space() -> Dictionary:
	return {"move": {"size": 2, "action_type": "continuous"}}


func set_action(action: Dictionary) -> void:
	_push = action["move"][0]
