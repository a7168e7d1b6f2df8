extends RefCounted
## Holds an encoded message with its binary fields cut out, for reuse. Most steps differ from the
## last in those fields alone, and splicing them is many times faster than encoding or decoding in
## GDScript.

var _pieces: Array[PackedByteArray] = []
var _spans: PackedInt32Array
var _size: int


## [param spans] has the start and the end of each binary field in [param bytes].
func _init(bytes: PackedByteArray, spans: PackedInt32Array) -> void:
	_spans = spans
	_size = bytes.size()
	var from := 0
	for index in range(0, spans.size(), 2):
		_pieces.append(bytes.slice(from, spans[index]))
		from = spans[index + 1]
	_pieces.append(bytes.slice(from))


## Appends the same message with other [param fields], which must have the same sizes.
func fill(fields: Array[PackedByteArray], into: PackedByteArray) -> void:
	var index := 0
	for field in fields:
		into.append_array(_pieces[index])
		into.append_array(field)
		index += 1
	into.append_array(_pieces[index])


## Returns the binary fields of [param bytes]. Empty if anything else in it differs.
func extract(bytes: PackedByteArray) -> Array[PackedByteArray]:
	var fields: Array[PackedByteArray] = []
	if bytes.size() != _size:
		return fields
	var from := 0
	for index in _pieces.size() - 1:
		if bytes.slice(from, _spans[2 * index]) != _pieces[index]:
			return []
		from = _spans[2 * index + 1]
		fields.append(bytes.slice(_spans[2 * index], from))
	if bytes.slice(from) != _pieces[-1]:
		return []
	return fields
