extends Node
## Builds the case that the params name, so that one build serves most tests.

var drawn_at_init := randf()
var drawn_at_ready := 0.0
var ticks := 0
## For a game with no trainer: properties of Sync and of agents, params, and changes by tick.
var setup = JSON.parse_string(OS.get_environment("LAB") if OS.has_environment("LAB") else "{}")


func _enter_tree():
	if setup.has("seed"):
		seed(int(setup.seed))
	apply(setup.get("Sync", {}), $Sync)


func apply(properties, node):
	for property in properties:
		node.set(property, properties[property])


func _ready():
	drawn_at_ready = randf()
	set_physics_process(setup.has("changes"))
	var params = $Sync.params
	params.merge(setup.get("params", {}))
	if params.has("own_worlds"):
		_add_arenas(params)
		return
	for index in int(params.get("agents", 1)):
		var agent = load("res://cases/%s.gd" % params.get("case", "counter")).new()
		agent.name = "Agent%d" % index
		agent.reset_after = params.get("reset_after", 0)
		apply(setup.get(agent.name, {}), agent)
		add_child(agent)


func _physics_process(_delta):
	ticks += 1
	var overlays = get_tree().root.get_children(true).filter(func(node): return "probe" in node)
	var probe = overlays[0].probe if overlays else null
	if probe and probe.spaces:
		var shown := {"last": probe.last_sums, "action": probe.action, "scores": probe.scores}
		shown["chances"] = probe.probabilities(probe.spaces.actions[0].key)
		for key in probe.observation:
			shown[key] = Array(probe.observation[key])
		print("INSPECTED ", JSON.stringify(shown, "", true, true))
	var changes = setup.changes.get(str(ticks), {})
	for target in changes:
		apply(changes[target], Engine if target == "Engine" else get_node(target))


func _add_arenas(params):
	var arenas := Arenas.new()
	var arena = load("res://cases/%s.gd" % params.case).new()
	arena.name = "Agent"
	arenas.scene = PackedScene.new()
	arenas.scene.pack(arena)
	arena.free()
	arenas.count = 3
	arenas.own_worlds = params.own_worlds
	add_child(arenas)
