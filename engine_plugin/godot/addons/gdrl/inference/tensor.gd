extends RefCounted
## Holds an array of numbers with a shape. Integers and bools are held as floats too.

const MAX_SIZE := 1 << 24

static var _double_precision := OS.has_feature("double")

var shape: Array[int] = []
var data := PackedFloat32Array():
	get:
		if _data_is_stale:
			data = from_quads(_quads, size())
		return data
	set(values):
		data = values
		_data_is_stale = false
## Whether its data is known when the model is loaded.
var constant := false

var _quads: PackedVector4Array
var _data_is_stale := false


func _init(sizes: Array = []) -> void:
	shape.assign(sizes)


## Makes a constant with one axis.
static func of(values: PackedFloat32Array) -> RefCounted:
	var tensor := new([values.size()])
	tensor.data = values
	tensor.constant = true
	return tensor


## Returns the number of values, or -1 if the shape is negative or too large.
func size() -> int:
	var product := 1
	for length in shape:
		if length < 0 or length > MAX_SIZE or product * length > MAX_SIZE:
			return -1
		product *= length
	return product


## Sets the data as groups of four, which spares two conversions between operators that work on
## those. What pads [param quads] must be finite.
func set_quads(quads: PackedVector4Array) -> void:
	_quads = quads
	_data_is_stale = true


## Returns a copy of the data as [param count] groups of four.
func get_quads(count: int) -> PackedVector4Array:
	if not _data_is_stale:
		return to_quads(data, count)
	var quads := _quads.duplicate()
	quads.resize(count)
	return quads


## The number of values in one step along each axis.
func strides() -> Array[int]:
	var result: Array[int] = []
	var stride := 1
	for axis in range(shape.size() - 1, -1, -1):
		result.push_front(stride)
		stride *= shape[axis]
	return result


## Returns the data of a matrix, column by column.
func transposed() -> PackedFloat32Array:
	return pick(data, walk([shape[1], shape[0]], [1, shape[1]]))


func integers() -> Array[int]:
	var result: Array[int] = []
	for value in data:
		result.append(int(clampf(value, -MAX_SIZE, MAX_SIZE)))
	return result


## Returns the flat index of each value in a strided view with [param sizes] and [param steps].
static func walk(sizes: Array[int], steps: Array[int], start: int = 0) -> PackedInt32Array:
	var places := PackedInt32Array([start])
	for axis in sizes.size():
		var finer := PackedInt32Array()
		for place in places:
			for index in sizes[axis]:
				finer.append(place + index * steps[axis])
		places = finer
	return places


static func pick(values: PackedFloat32Array, places: PackedInt32Array) -> PackedFloat32Array:
	var picked := PackedFloat32Array()
	for place in places:
		picked.append(values[place])
	return picked


## Converts values to groups of four, which the engine adds and multiplies in one go. Zeros pad them
## to [param count] groups.
static func to_quads(values: PackedFloat32Array, count: int) -> PackedVector4Array:
	if _double_precision:
		var wide := PackedFloat64Array(Array(values))
		wide.resize(count * 4)
		return wide.to_byte_array().to_vector4_array()
	var bytes := values.to_byte_array()
	bytes.resize(count * 16)
	return bytes.to_vector4_array()


static func from_quads(quads: PackedVector4Array, count: int) -> PackedFloat32Array:
	var bytes := quads.to_byte_array()
	if _double_precision:
		return PackedFloat32Array(Array(bytes.to_float64_array())).slice(0, count)
	return bytes.to_float32_array().slice(0, count)
