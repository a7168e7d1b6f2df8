extends RefCounted
## The base class of what tells whether the renderer would find an on-screen notifier on screen.
##
## This is asked of each notifier at each tick, so subclasses call the getters of typed nodes, which
## takes half as long as reading their properties.

var node: Node
## What the notifier has last announced.
var is_on_screen := false


## Takes the root, and the other viewports that are drawn.
func is_seen(_root: Viewport, _others: Array[SubViewport]) -> bool:
	return false


func hide_from_renderer() -> void:
	pass


func show_to_renderer() -> void:
	pass
