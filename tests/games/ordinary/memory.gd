extends Node
## Outlasts every scene. The variable ORDINARY holds the test's settings, as JSON.

var setup = JSON.parse_string(OS.get_environment("ORDINARY"))
var menus := 0
var levels := 0
var shared := 0.0

@onready var view := get_viewport().get_visible_rect().size


func make(node, settings):
	var properties = setup.get(settings, {})
	for property in properties:
		node.set(property, properties[property])
	node.name = settings
	return node
