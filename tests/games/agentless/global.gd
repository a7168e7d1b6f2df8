extends Node

var caught := 0
var best := 0
var lives := 3


## Adds a node with a name, and sets its properties.
func add(parent: Node, node: Node, title: String, properties := {}) -> Node:
	node.name = title
	for property in properties:
		node.set(property, properties[property])
	parent.add_child(node)
	return node
