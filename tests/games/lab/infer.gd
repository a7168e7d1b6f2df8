extends SceneTree
## Runs each job of a JSON file through the addon: a graph on given rows, or loading a policy.

const Graph := preload("res://addons/gdrl/inference/graph.gd")
const OnnxFile := preload("res://addons/gdrl/inference/onnx_file.gd")
const Policy := preload("res://addons/gdrl/inference/policy.gd")
const PolicyFile := preload("res://addons/gdrl/inference/policy_file.gd")
const Spaces := preload("res://addons/gdrl/spaces/spaces.gd")
const Observations := preload("res://addons/gdrl/spaces/observations.gd")


func _init():
	var jobs = JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]))
	var answers = jobs.map(func(job): return _run(job) if job.has("rows") else _load(job))
	# Godot writes a vertical tab as \v, which JSON does not have.
	print("ANSWER ", JSON.stringify(answers, "", true, true).replace("\\v", "v"))
	quit()


func _run(job):
	var graph := Graph.new(OnnxFile.new(job.model.hex_decode()), job.outputs)
	if graph.error:
		return graph.error
	var results := []
	for row in job.rows:
		for name in row:
			graph.tensors[name].data = PackedFloat32Array(row[name])
		graph.run()
		results.append(job.outputs.map(func(name): return Array(graph.tensors[name].data)))
	return results


func _load(job):
	var agent = load("res://cases/diary.gd").new()
	var spaces := Spaces.new(agent)
	var policy := Policy.new(PolicyFile.new(job.model.hex_decode(), spaces), spaces, false)
	if policy.error.is_empty():
		var observed := Observations.new(spaces)
		observed.add(agent.get_obs())
		policy.decide(observed.columns, policy.empty_memory())
	agent.free()
	return policy.error
