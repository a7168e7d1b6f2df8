extends RefCounted
## Converts image observations to the bytes that are sent: height by width by channels.

const CHANNELS := {Image.FORMAT_L8: 1, Image.FORMAT_RGB8: 3, Image.FORMAT_RGBA8: 4}


## Returns a picture's height, width and channels. Empty if [param value] is no picture.
static func shape_of(value: Variant, declared: Array[int] = []) -> Array[int]:
	if value is Image and not value.is_empty():
		return [value.get_height(), value.get_width(), CHANNELS.get(value.get_format(), 3)]
	# Godot RL Agents scripts declare channels first, and send hex digits.
	if value is String and declared.size() == 3 and declared[0] in CHANNELS.values():
		return [declared[1], declared[2], declared[0]]
	return []


## Returns a picture's pixels. Empty unless [param value] is a picture of that width and height.
static func bytes_of(value: Variant, shape: Array[int]) -> PackedByteArray:
	var size := Vector2i(shape[1], shape[0])
	var image: Variant = _from_hex(value, size) if value is String else value
	if image is not Image or image.get_size() != size:
		return PackedByteArray()
	var format: Image.Format = CHANNELS.find_key(shape[2])
	if image.get_format() != format or image.has_mipmaps():
		image = image.duplicate()
		image.decompress()
		image.clear_mipmaps()
		image.convert(format)
	return image.get_data()


static func _from_hex(digits: String, size: Vector2i) -> Image:
	var bytes := digits.hex_decode()
	for format: Image.Format in CHANNELS:
		if bytes.size() == size.x * size.y * CHANNELS[format]:
			return Image.create_from_data(size.x, size.y, false, format, bytes)
	return null
