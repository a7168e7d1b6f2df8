extends RefCounted
## A script's source, with what is needed to find expressions in it and to edit them.

const KEYWORDS: Array[String] = [
	"and", "await", "elif", "else", "if", "in", "match", "not", "or", "return", "when", "while"
]

static var _texts_and_comments := RegEx.create_from_string(
	(
		r"(?s)#[^\n]*+"
		+ r'|"""(?:[^"\\]++|\\.|"(?!""))*+"""|"(?:[^"\\]++|\\.)*+"'
		+ r"|'''(?:[^'\\]++|\\.|'(?!''))*+'''|'(?:[^'\\]++|\\.)*+'"
	)
)
static var _node_path := RegEx.create_from_string(
	r'(*UCP)(?:\$[\w/%]*+|(?<![\w)\]"])%[\w/%]*+|[$%]"_*")$'
)

var text: String
## As long as [member text]. Comments are spaces here, and texts are underscores in double quotes.
var code: String

## Each is a start, an end and what replaces that part.
var _edits := []


func _init(source: String) -> void:
	text = source
	var parts := PackedStringArray()
	var at := 0
	for found in _texts_and_comments.search_all(source):
		var length := found.get_end() - found.get_start()
		var is_comment := source[found.get_start()] == "#"
		parts.append(source.substr(at, found.get_start() - at))
		parts.append(" ".repeat(length) if is_comment else '"%s"' % "_".repeat(length - 2))
		at = found.get_end()
	code = "".join(parts) + source.substr(at)


func replace(start: int, end: int, replacement: String) -> void:
	_edits.append([start, end, -_edits.size(), replacement])


## Of two calls that begin at one place, the later goes around the earlier.
func wrap_in_call(start: int, end: int, function: String) -> void:
	replace(start, start, function + "(")
	replace(end, end, ")")


func edited() -> String:
	_edits.sort()
	var parts := PackedStringArray()
	var at := 0
	for edit: Array in _edits:
		parts.append_array([text.substr(at, edit[0] - at), edit[3]])
		at = edit[1]
	return "".join(parts) + text.substr(at)


## Returns where the object begins whose member follows the dot at [param dot].
func receiver_start(dot: int) -> int:
	var at := _before_gap(dot)
	while at > 0:
		var line := code.rfind("\n", at - 1) + 1
		var path := _node_path.search(code.substr(line, at - line))
		if path != null:
			return line + path.get_start()
		if code[at - 1] in ")]}":
			at = _opening_of(at - 1)
			continue
		var start := at
		while start > 0 and ("a" + code[start - 1]).is_valid_unicode_identifier():
			start -= 1
		var before := _before_gap(start)
		if start == at or before == 0 or code[before - 1] != ".":
			return at if code.substr(start, at - start) in KEYWORDS else start
		at = _before_gap(before - 1)
	return at


## Returns the first of [param stops] from [param start] on that is in no brackets.
func expression_end(start: int, stops: String) -> int:
	var depth := 0
	for at in range(start, code.length()):
		var letter := code[at]
		if depth == 0 and letter in stops and code[at - 1] != "\\":
			return at
		depth += int(letter in "([{") - int(letter in ")]}")
	return code.length()


## Returns that part without its comments and line breaks, unless a lambda needs them.
func on_one_line(start: int, end: int) -> String:
	if code.substr(start, end - start).contains("func"):
		return text.substr(start, end - start) + "\n"
	var letters := PackedStringArray()
	for at in range(start, end):
		letters.append(" " if code[at] in " \\\n" else text[at])
	return "".join(letters)


## Returns the code from the start of its line up to [param at].
func line_before(at: int) -> String:
	var start := code.rfind("\n", at) + 1
	return code.substr(start, at - start)


func _before_gap(at: int) -> int:
	while at > 0 and code[at - 1] in " \t\n\\":
		at -= 1
	return at


func _opening_of(closing: int) -> int:
	var depth := 0
	for at in range(closing, -1, -1):
		depth += int(code[at] in ")]}") - int(code[at] in "([{")
		if depth == 0:
			return at
	return 0
