extends RefCounted
## Stands in for Godot's clocks and frame counters, and follows game time.

const _Threads := preload("threads.gd")
const _TickPacer := preload("../tick_pacer.gd")

## About how long a game has run when its first script does.
const START_USEC := 1_000_000
## The date is drawn from the year that begins here, which is 2026.
const FIRST_UNIX_TIME := 1_767_225_600
const YEAR := 365 * 24 * 3600

## For a game that may take a seed from its ticks. They then begin at a drawn time, as in a launch.
static var varies_start := false

static var _start_usec := START_USEC
static var _unix_time := FIRST_UNIX_TIME
static var _first_physics_frame := 0
static var _first_process_frame := 0
static var _last_usec := 0


## Starts the clocks as a launch does. [param drawn] decides the date.
static func restart(drawn: int) -> void:
	_first_physics_frame = Engine.get_physics_frames()
	_first_process_frame = Engine.get_process_frames()
	_unix_time = FIRST_UNIX_TIME + posmod(drawn, YEAR)
	_start_usec = START_USEC + (posmod(drawn >> 8, 10 * START_USEC) if varies_start else 0)
	_last_usec = 0


## A tick is no whole number of milliseconds, so their rounding would tell of earlier episodes.
static func skip_to_whole_second() -> void:
	_first_physics_frame -= posmod(-get_physics_frames(), _tick_rate())


## Each reading takes a microsecond, so that a loop which waits for the clock comes to an end.
static func get_ticks_usec() -> int:
	@warning_ignore("integer_division")
	var now := _start_usec + get_physics_frames() * 1_000_000 / _tick_rate()
	if not Thread.is_main_thread():
		return _Threads.ticks_usec_after(now)
	_last_usec = maxi(_last_usec + 1, now)
	return _last_usec


static func get_ticks_msec() -> int:
	@warning_ignore("integer_division")
	return get_ticks_usec() / 1000


static func delay_usec(usec: int) -> void:
	OS.delay_usec(usec)
	_pass(usec)


static func delay_msec(msec: int) -> void:
	OS.delay_msec(msec)
	_pass(msec * 1000)


static func get_physics_frames() -> int:
	return Engine.get_physics_frames() - _first_physics_frame


static func get_process_frames() -> int:
	return Engine.get_process_frames() - _first_process_frame


static func get_frames_drawn() -> int:
	return get_process_frames()


static func get_frames_per_second() -> float:
	return _tick_rate()


static func get_unix_time_from_system() -> float:
	return _unix_time + get_ticks_usec() / 1e6


static func get_datetime_dict_from_system(_utc: bool = false) -> Dictionary:
	return Time.get_datetime_dict_from_unix_time(_seconds()).merged({"dst": false})


static func get_date_dict_from_system(_utc: bool = false) -> Dictionary:
	return Time.get_date_dict_from_unix_time(_seconds())


static func get_time_dict_from_system(_utc: bool = false) -> Dictionary:
	return Time.get_time_dict_from_unix_time(_seconds())


static func get_datetime_string_from_system(_utc: bool = false, use_space: bool = false) -> String:
	return Time.get_datetime_string_from_unix_time(_seconds(), use_space)


static func get_date_string_from_system(_utc: bool = false) -> String:
	return Time.get_date_string_from_unix_time(_seconds())


static func get_time_string_from_system(_utc: bool = false) -> String:
	return Time.get_time_string_from_unix_time(_seconds())


## A sleep passes on the clock too, as it does for a person.
static func _pass(usec: int) -> void:
	if Thread.is_main_thread():
		_Threads.finish()
		var now := get_ticks_usec()
		_start_usec += usec
		_last_usec = now + usec


static func _seconds() -> int:
	return int(get_unix_time_from_system())


static func _tick_rate() -> int:
	var rate := Engine.physics_ticks_per_second
	@warning_ignore("integer_division")
	return rate if rate < _TickPacer.SCALE else rate / _TickPacer.SCALE
