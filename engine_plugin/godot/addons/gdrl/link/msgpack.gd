extends RefCounted
## Encodes and decodes MessagePack, as far as the protocol needs it: all but extension types.

const MAX_DEPTH := 32

## Why the last call to [method encode] or [method decode] failed; empty if it did not.
var error := ""
## The start and the end of each binary field in what was last encoded or decoded.
var spans := PackedInt32Array()

var _out := StreamPeerBuffer.new()
var _in := StreamPeerBuffer.new()
var _bytes := PackedByteArray()
var _at := 0


func _init() -> void:
	_out.big_endian = true
	_in.big_endian = true


## Vectors and colours become lists of numbers; other engine types become their text.
func encode(value: Variant) -> PackedByteArray:
	error = ""
	spans = PackedInt32Array()
	_out.clear()
	_write(value, 0)
	return _out.data_array


func decode(bytes: PackedByteArray) -> Variant:
	error = ""
	spans = PackedInt32Array()
	_bytes = bytes
	_in.data_array = bytes
	_at = 0
	var value: Variant = _read(0)
	if error.is_empty() and _at != bytes.size():
		error = "bytes follow the value"
	return value if error.is_empty() else null


func _write(value: Variant, depth: int) -> void:
	match typeof(value):
		TYPE_STRING:
			var text: PackedByteArray = (value as String).to_utf8_buffer()
			if text.size() < 32:
				_out.put_u8(0xa0 | text.size())
			else:
				_out.put_u8(0xdb)
				_out.put_u32(text.size())
			_out.put_data(text)
		TYPE_PACKED_BYTE_ARRAY:
			_out.put_u8(0xc6)
			_out.put_u32((value as PackedByteArray).size())
			spans.append(_out.get_position())
			_out.put_data(value)
			spans.append(_out.get_position())
		TYPE_DICTIONARY:
			if _open(0x80, 0xdf, (value as Dictionary).size(), depth):
				for key: Variant in value:
					_write(key if key is String or key is int else str(key), depth + 1)
					_write(value[key], depth + 1)
		TYPE_ARRAY:
			if _open(0x90, 0xdd, (value as Array).size(), depth):
				for item: Variant in value:
					_write(item, depth + 1)
		TYPE_FLOAT:
			_out.put_u8(0xcb)
			_out.put_double(value)
		TYPE_INT:
			if value >= -32 and value < 128:
				_out.put_8(value)
			else:
				_out.put_u8(0xd3)
				_out.put_64(value)
		TYPE_BOOL:
			_out.put_u8(0xc3 if value else 0xc2)
		TYPE_NIL:
			_out.put_u8(0xc0)
		TYPE_VECTOR2, TYPE_VECTOR2I:
			_write([value.x, value.y], depth)
		TYPE_VECTOR3, TYPE_VECTOR3I:
			_write([value.x, value.y, value.z], depth)
		TYPE_VECTOR4, TYPE_VECTOR4I, TYPE_QUATERNION, TYPE_COLOR:
			_write([value[0], value[1], value[2], value[3]], depth)
		var type:
			if type > TYPE_PACKED_BYTE_ARRAY:
				_write(Array(value), depth)
			else:
				_write(str(value), depth)


func _open(short_tag: int, long_tag: int, size: int, depth: int) -> bool:
	if depth >= MAX_DEPTH or not error.is_empty():
		error = "it is nested more than %d levels deep" % MAX_DEPTH
		return false
	if size < 16:
		_out.put_u8(short_tag | size)
	else:
		_out.put_u8(long_tag)
		_out.put_u32(size)
	return true


func _read(depth: int) -> Variant:
	if _at >= _bytes.size():
		error = "it ends early"
		return null
	var tag := _bytes[_at]
	_at += 1
	if tag < 0x80 or tag >= 0xe0:
		return tag if tag < 0x80 else tag - 256
	if tag < 0x90:
		return _read_map(tag & 0x0f, depth)
	if tag < 0xa0:
		return _read_list(tag & 0x0f, depth)
	if tag < 0xc0:
		return _take(tag & 0x1f).get_string_from_utf8()
	return _read_tagged(tag, depth)


func _read_tagged(tag: int, depth: int) -> Variant:
	var value: Variant = null
	match tag:
		0xc4, 0xc5, 0xc6:
			value = _take(_read_unsigned(1 << (tag - 0xc4)))
			spans.append_array([_at - value.size(), _at])
		0xc0:
			pass
		0xc2, 0xc3:
			value = tag == 0xc3
		0xca, 0xcb:
			if _seek(4 if tag == 0xca else 8):
				value = _in.get_float() if tag == 0xca else _in.get_double()
		0xcc, 0xcd, 0xce, 0xcf:
			value = _read_unsigned(1 << (tag - 0xcc))
			if value < 0:
				error = "an integer does not fit 64 signed bits"
		0xd0, 0xd1, 0xd2, 0xd3:
			var bits := 8 << (tag - 0xd0)
			var raw := _read_unsigned(bits >> 3)
			value = raw - (1 << bits) if bits < 64 and raw >= 1 << (bits - 1) else raw
		0xd9, 0xda, 0xdb:
			value = _take(_read_unsigned(1 << (tag - 0xd9))).get_string_from_utf8()
		0xdc, 0xdd:
			value = _read_list(_read_unsigned(2 << (tag - 0xdc)), depth)
		0xde, 0xdf:
			value = _read_map(_read_unsigned(2 << (tag - 0xde)), depth)
		_:
			error = "it has the unsupported tag 0x%x" % tag
	return value


func _read_list(size: int, depth: int) -> Array:
	var list := []
	if depth >= MAX_DEPTH:
		error = "it is nested more than %d levels deep" % MAX_DEPTH
	while list.size() < size and error.is_empty():
		list.append(_read(depth + 1))
	return list


func _read_map(size: int, depth: int) -> Dictionary:
	var map := {}
	if depth >= MAX_DEPTH:
		error = "it is nested more than %d levels deep" % MAX_DEPTH
	while size > 0 and error.is_empty():
		var key: Variant = _read(depth + 1)
		map[key] = _read(depth + 1)
		size -= 1
	return map


func _read_unsigned(size: int) -> int:
	if not _seek(size):
		return 0
	match size:
		1:
			return _in.get_u8()
		2:
			return _in.get_u16()
		4:
			return _in.get_u32()
	return _in.get_64()


func _take(size: int) -> PackedByteArray:
	if _at + size > _bytes.size():
		error = "it ends early"
		return PackedByteArray()
	_at += size
	return _bytes.slice(_at - size, _at)


func _seek(size: int) -> bool:
	if _at + size > _bytes.size():
		error = "it ends early"
		return false
	_in.seek(_at)
	_at += size
	return true
