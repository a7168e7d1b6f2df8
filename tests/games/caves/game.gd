extends Node
## A platformer with planted bugs. The variable BUGS lists those that it has, and all are on without
## it. With BUGS=none, it is the sound twin.

var coins := 0
var has_key := false
## Godot's JSON does not escape these as it should.
var odd_text := "\u001b\v\\v"


func has(bug: String) -> bool:
	return not OS.has_environment("BUGS") or bug in OS.get_environment("BUGS").split(",")
