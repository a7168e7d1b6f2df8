@tool
extends RefCounted
## The addon's version. An exported game has no plugin.cfg to read it from.

const NUMBER := "0.3.0"


## Returns -1, 0 or 1 as [param other] is older, alike or newer. Only two numbers count.
static func compare(other: String) -> int:
	return signi(_rank(other) - _rank(NUMBER))


static func _rank(version: String) -> int:
	return version.get_slice(".", 0).to_int() * 1000 + version.get_slice(".", 1).to_int()
