extends Node2D

var drawn := 0.0


func _enter_tree():
	Memory.levels += 1
	print("LEVEL ", Memory.levels)
	if Memory.setup.get("sync_in", "level") == "level":
		add_child(Memory.make(Sync.new(), "Sync"))


func _ready():
	drawn = randf()
	if Memory.setup.has("arenas"):
		_add_arenas()
	for index in 0 if Memory.setup.has("arenas") else int(Memory.setup.get("agents", 1)):
		spawn("Agent%d" % index)


func spawn(agent_name):
	add_child(Memory.make(load("res://cases/%s.gd" % Memory.setup.case).new(), agent_name))


func _add_arenas():
	var arena = Memory.make(load("res://cases/%s.gd" % Memory.setup.case).new(), "Court")
	var arenas := Arenas.new()
	arenas.name = "Courts"
	arenas.scene = PackedScene.new()
	arenas.scene.pack(arena)
	arena.free()
	arenas.count = Memory.setup.arenas
	add_child(arenas)
