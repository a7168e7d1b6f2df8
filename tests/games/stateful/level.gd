extends Node2D
## The variable CASE names the agent's script, and SYNC holds properties of Sync as JSON.

@export var reach: CircleShape2D


func _enter_tree():
	get_node("/root/State").order.append("level enters")
	var agent = load("res://cases/%s.gd" % OS.get_environment("CASE")).new()
	agent.name = "Agent"
	add_child(agent)
	var sync := Sync.new()
	var settings = {"action_repeat": 6, "reload_on_reset": true}
	settings.merge(JSON.parse_string(OS.get_environment("SYNC")), true)
	for property in settings:
		sync.set(property, settings[property])
	add_child(sync)


func _ready():
	State.order.append("level ready")
