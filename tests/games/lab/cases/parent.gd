extends "counter.gd"
## Starts a process of its own.

var child := OS.create_process("sleep", ["60"])


func get_info():
	return {"child": child}
