extends RefCounted
## Turns an exported script, which holds only tokens, back into source with the same line numbers.

## That of Godot 4.5 and 4.6. Another version may number its tokens otherwise.
const VERSION := 101
const HEADER_SIZE := 12
## Each byte of a name is XORed with 0xb6.
const NAME_MASK := 0xb6b6b6b6
const IS_LONG := 0x80
const ANNOTATION := 1
const IDENTIFIER := 2
const LITERAL := 3
## How each token is spelt, in the order of their numbers. A question mark holds a place.
const SPELLINGS := (
	"? ? ? ? < <= > >= == != and or not && || ! & | ~ ^ << >> + - * ** / % "
	+ "= += -= *= **= /= %= <<= >>= &= |= ^= "
	+ "if elif else for while break continue pass return match when "
	+ "as assert await breakpoint class class_name const enum extends func in is namespace "
	+ "preload self signal static super trait var void yield "
	+ "[ ] { } ( ) , ; . .. ... : $ -> _ ? ? ? PI TAU INF NAN"
)

static var _spellings := SPELLINGS.split(" ")


## Returns "" for a file of another version.
static func source_of(file: PackedByteArray) -> String:
	if file.size() < HEADER_SIZE or file.decode_u32(4) != VERSION:
		return ""
	var stream := StreamPeerBuffer.new()
	var bytes := file.slice(HEADER_SIZE)
	if file.decode_u32(8) > 0:
		bytes = bytes.decompress(file.decode_u32(8), FileAccess.COMPRESSION_ZSTD)
	stream.data_array = bytes
	var counts := [stream.get_u32(), stream.get_u32(), stream.get_u32(), stream.get_u32()]
	var names := _read_names(stream, counts[0])
	var literals := _read_literals(stream, bytes, counts[1])
	stream.seek(stream.get_position() + 8 * counts[2])
	# By the index of each token that begins a line.
	var columns := {0: 1}
	for _entry: int in counts[2]:
		var index := stream.get_u32()
		columns[index] = stream.get_u32()
	var parts := PackedStringArray()
	var line := 1
	var last := ""
	for index: int in counts[3]:
		var token := stream.get_u32() if bytes[stream.get_position()] & IS_LONG else stream.get_u8()
		var type := token & ~IS_LONG & 0xff
		var text := _spellings[type]
		if type <= LITERAL:
			text = literals[token >> 8] if type == LITERAL else names[token >> 8]
		var breaks := stream.get_u32() - line
		if columns.has(index):
			parts.append("\n".repeat(breaks) + " ".repeat(columns[index] - 1))
			line += breaks
		elif not _may_touch(last, text):
			parts.append(" ")
		parts.append(text)
		last = text
	return "".join(parts) + "\n"


static func _read_names(stream: StreamPeerBuffer, count: int) -> PackedStringArray:
	var names := PackedStringArray()
	for _name in count:
		var text := ""
		for _letter in stream.get_u32():
			text += char(stream.get_u32() ^ NAME_MASK)
		names.append(text)
	return names


static func _read_literals(
	stream: StreamPeerBuffer, bytes: PackedByteArray, count: int
) -> PackedStringArray:
	var literals := PackedStringArray()
	for _literal in count:
		var at := stream.get_position()
		literals.append(_spelt(bytes.decode_var(at)))
		stream.seek(at + bytes.decode_var_size(at))
	return literals


static func _spelt(value: Variant) -> String:
	match typeof(value):
		TYPE_STRING, TYPE_STRING_NAME, TYPE_NODE_PATH:
			var prefix: String = {TYPE_STRING_NAME: "&", TYPE_NODE_PATH: "^"}.get(typeof(value), "")
			return '%s"%s"' % [prefix, str(value).c_escape()]
		TYPE_FLOAT:
			var digits := String.num_scientific(value).replace("inf", "INF")
			return digits + ".0" if digits.is_valid_int() else digits
	return var_to_str(value)


## Members and node paths are written as people write them, with no spaces.
static func _may_touch(left: String, right: String) -> bool:
	if right in ["(", "[", ")", "]", ",", ".", "/"] or left in ["(", "[", ".", "$", "/"]:
		return true
	return left == "%" and right.is_valid_unicode_identifier()
