extends "base.gd"
## Uses every operator and kind of literal in a script that is rewritten, beside names that only
## look like those that are: Time.get_ticks_msec() and get_tree().quit().

enum Mood { CALM = -1, WILD }

const TEXT = "tab\t \"quoted\" 'é' \\ # Time.get_ticks_msec() \a"
const LINES = """two
lines"""


class Own:
	extends RefCounted

	func quit():
		return 1

	func create_timer(seconds):
		return seconds * 2

	func wait():
		return 3


func total(...numbers) -> int:
	return numbers.reduce(func(sum, number): return sum + number, 0)


func shown():
	assert(DirAccess.get_directories_at("res://").has("cases"))
	var own := Own.new()
	var timer := get_tree().create_timer(2.5)
	var born := 7 % Time.get_ticks_msec()
	var bits := (5 << 2 | 1) & ~2 ^ 8 >> 1
	bits **= 2
	bits %= 100
	bits <<= 1
	var mood := "none"
	match Mood.CALM:
		-1 when bits > 0 and not bits <= 1 or false:
			mood = "calm"
		_:
			pass
	var child := Node.new()
	child.name = "Child"
	add_child(child)
	var path = $"../Agent/Child".name
	child.free()
	return {
		"own": [own.quit(), own.create_timer(1), own.wait(), [own][0].quit()],
		"numbers": [born, bits, 1 - -2, 2 ** 3, 0xff, 1e-7, 0.1, 4.0 / 8, timer.time_left],
		"texts":
		[TEXT, LINES, str(&"name"), str(^"a/b:c"), r"\d", mood, str(path), "%d" % total(1, 2)],
		"constants": [PI < TAU, INF > 0, is_nan(NAN), null, 3 in [3], own is Own],
		"line": get_stack()[0].line,
	}
