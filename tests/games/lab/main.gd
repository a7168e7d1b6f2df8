extends Node
## Builds the case that the params name, so that one build serves most tests.

var drawn_at_init := randf()
var drawn_at_ready := 0.0


func _ready():
	drawn_at_ready = randf()
	var params = $Sync.params
	for index in int(params.get("agents", 1)):
		var agent = load("res://cases/%s.gd" % params.get("case", "counter")).new()
		agent.name = "Agent%d" % index
		agent.reset_after = params.get("reset_after", 0)
		add_child(agent)
