extends RefCounted
## Reads protobuf messages. After the first fault, [member damaged] is set and results are empty.

## Weights are raw bytes and do not count, so even a large network has a few thousand.
const MAX_VARINTS := 1 << 20

var damaged := false

var _bytes: PackedByteArray
var _at := 0
var _varints := 0


## Maps each field's number to its values: an int for a varint, bytes for anything else.
func fields(message: Variant) -> Dictionary:
	var found := {}
	_start(message)
	while _at < _bytes.size() and not damaged:
		var key := _varint()
		var values: Array = found.get_or_add(key >> 3, [])
		match key & 7:
			0:
				values.append(_varint())
			1:
				values.append(_take(8))
			2:
				values.append(_take(_varint()))
			5:
				values.append(_take(4))
			_:
				damaged = true
	return {} if damaged else found


## Returns the fields of the message that a field holds.
func child(parent: Dictionary, number: int) -> Dictionary:
	return fields(bytes(parent, number))


## Joins every value of a repeated field, which suits strings, raw data and packed floats.
func bytes(parent: Dictionary, number: int) -> PackedByteArray:
	var joined := PackedByteArray()
	for value: Variant in parent.get(number, []):
		_start(value)
		joined.append_array(_bytes)
	return joined


func text(parent: Dictionary, number: int) -> String:
	return bytes(parent, number).get_string_from_utf8()


func texts(parent: Dictionary, number: int) -> PackedStringArray:
	var result := PackedStringArray()
	for value: Variant in parent.get(number, []):
		_start(value)
		result.append(_bytes.get_string_from_utf8())
	return result


## Reads a repeated integer field, packed or not.
func integers(parent: Dictionary, number: int) -> Array[int]:
	var result: Array[int] = []
	for value: Variant in parent.get(number, []):
		if value is int:
			result.append(value)
			continue
		_start(value)
		while _at < _bytes.size() and not damaged:
			result.append(_varint())
	return result


func integer(parent: Dictionary, number: int) -> int:
	var values := integers(parent, number)
	return values[-1] if values else 0


func floats(packed: PackedByteArray) -> PackedFloat32Array:
	damaged = damaged or packed.size() % 4 != 0
	return PackedFloat32Array() if damaged else packed.to_float32_array()


func _start(message: Variant) -> void:
	damaged = damaged or message is not PackedByteArray
	_bytes = PackedByteArray() if damaged else message
	_at = 0


func _varint() -> int:
	var value := 0
	_varints += 1
	for shift in range(0, 64, 7):
		if _at >= _bytes.size() or _varints > MAX_VARINTS:
			break
		var byte := _bytes[_at]
		_at += 1
		value |= (byte & 0x7f) << shift
		if byte < 0x80:
			return value
	damaged = true
	return 0


func _take(size: int) -> PackedByteArray:
	if size < 0 or size > _bytes.size() - _at:
		damaged = true
		return PackedByteArray()
	_at += size
	return _bytes.slice(_at - size, _at)
