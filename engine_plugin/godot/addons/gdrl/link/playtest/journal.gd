extends RefCounted
## Writes what happens in a rollout to a file, at once, so that a crash or a hang loses none of it.
##
## Each line is a list in JSON: the kind of entry, its tick, and its content.

var _file: FileAccess
var _first_frame := 0
## Errors may come from any thread.
var _lock := Mutex.new()


func open(path: String) -> void:
	_lock.lock()
	_file = FileAccess.open(path, FileAccess.WRITE)
	_first_frame = Engine.get_physics_frames()
	_lock.unlock()


func close() -> void:
	_lock.lock()
	_file = null
	_lock.unlock()


func is_open() -> bool:
	return _file != null


## The ticks that have been played since it was opened.
func tick() -> int:
	return Engine.get_physics_frames() - _first_frame


func write(kind: String, content: Variant) -> void:
	var line := JSON.stringify([kind, tick(), content], "", false, true)
	_lock.lock()
	if _file != null:
		_file.store_line(line)
		_file.flush()
	_lock.unlock()
