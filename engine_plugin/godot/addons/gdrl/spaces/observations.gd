extends RefCounted
## Collects several agents' observations in one flat array for each key, and checks them against
## their spaces.

const _Space := preload("space.gd")
const _Spaces := preload("spaces.gd")
const _Numbers := preload("numbers.gd")
const _Pictures := preload("pictures.gd")

## Each is a PackedFloat32Array, or for a picture a PackedByteArray.
var columns := []
var rows := 0
## What the last rejected observation did wrong. It has a {step} to fill in.
var error := ""

var _spaces: Array[_Space]
var _declared: bool
var _frames := 1
## Checks the newest frame, where frames are stacked.
var _newest_frame: RefCounted
## For the fast path, which takes spaces that are all floats. They are empty otherwise.
var _keys: Array[String] = []
var _widths := PackedInt32Array()


func _init(spaces: _Spaces, stacking: bool = true) -> void:
	_spaces = spaces.observations if stacking else spaces.unstacked
	_declared = spaces.declared
	if stacking and spaces.frames > 1:
		_frames = spaces.frames
		_newest_frame = new(spaces, false)
	elif not _spaces.any(func(space: _Space) -> bool: return space.is_picture or space.choices > 0):
		for space in _spaces:
			_keys.append(space.key)
			_widths.append(space.width)
	clear()


func restore(saved_columns: Array) -> void:
	columns = saved_columns


func clear() -> void:
	error = ""
	rows = 0
	columns = []
	for space in _spaces:
		if space.is_picture:
			columns.append(PackedByteArray())
		else:
			columns.append(PackedFloat32Array())


## Copies what get_obs() returned. False if it does not fit the spaces.
## [param frame_history] holds the agent's stacked frames. It is empty when an episode begins.
func add(given: Variant, frame_history: Array = []) -> bool:
	if not _keys or given is not Dictionary or len(given) != len(_keys):
		return _add_each_key(given, frame_history)
	rows += 1
	var index := 0
	for key in _keys:
		var value: Variant = given.get(key)
		var column: PackedFloat32Array = columns[index]
		# The usual cases of Numbers.flatten(), without the cost of a call.
		if value is PackedFloat32Array or (value is Array and value.max() is float):
			column.append_array(value)
		elif value is float:
			column.append(value)
		elif value is Vector2 or value is Vector2i:
			column.append(value.x)
			column.append(value.y)
		else:
			var problem := _Numbers.flatten(value, column)
			if problem:
				return _reject_value(given, _spaces[index], problem, column)
		if column.size() != rows * _widths[index]:
			return _reject_size(_spaces[index], column)
		index += 1
	return true


## Repeats one row of earlier [member columns].
func add_row(earlier: Array, row: int) -> void:
	rows += 1
	for index in _spaces.size():
		var width := _spaces[index].width
		columns[index].append_array(earlier[index].slice(row * width, (row + 1) * width))


func to_bytes() -> Array[PackedByteArray]:
	var packed: Array[PackedByteArray] = []
	for space in _spaces:
		var column: Variant = columns[packed.size()]
		if space.is_picture:
			packed.append(column)
		elif space.choices > 0:
			packed.append(PackedInt32Array(Array(column)).to_byte_array())
		else:
			packed.append(column.to_byte_array())
	return packed


func _add_each_key(given: Variant, frame_history: Array) -> bool:
	if _newest_frame != null:
		return _add_stacked(given, frame_history)
	if given is not Dictionary:
		error = "sent no Dictionary at step {step}.\nget_obs() must always return one, and not await."
		return false
	var observation: Dictionary = given
	rows += 1
	var index := 0
	for space in _spaces:
		var value: Variant = observation.get(space.key)
		if space.is_picture:
			if not _add_picture(value, space, columns[index]):
				return false
			index += 1
			continue
		var column: PackedFloat32Array = columns[index]
		var problem := _Numbers.flatten(value, column)
		if problem:
			return _reject_value(observation, space, problem, column)
		if column.size() != rows * space.width:
			return _reject_size(space, column)
		if space.choices > 0 and not _is_choice(column[-1], space):
			return false
		index += 1
	return _declared or observation.size() == index or _reject_new_key(observation)


func _add_stacked(given: Variant, frame_history: Array) -> bool:
	_newest_frame.clear()
	if not _newest_frame.add(given):
		error = _newest_frame.error
		return false
	frame_history.append(_newest_frame.columns)
	while frame_history.size() < _frames:
		frame_history.append(_newest_frame.columns)
	if frame_history.size() > _frames:
		frame_history.pop_front()
	rows += 1
	for index in _spaces.size():
		for frame: Array in (
			frame_history.slice(-1) if _spaces[index].choices > 0 else frame_history
		):
			columns[index].append_array(frame[index])
	return true


func _add_picture(value: Variant, space: _Space, column: PackedByteArray) -> bool:
	var bytes := _Pictures.bytes_of(value, space.shape)
	if bytes.is_empty():
		var what := "an Image of %s" % value.get_size() if value is Image else "no Image"
		error = 'sent %s for observation "%s" at step {step}.\n' % [what, space.key]
		error += "It must always be an Image of %s." % Vector2i(space.shape[1], space.shape[0])
	column.append_array(bytes)
	return not bytes.is_empty()


func _is_choice(value: float, space: _Space) -> bool:
	if value >= 0.0 and value < space.choices and value == floorf(value):
		return true
	error = (
		'sent %s for observation "%s" at step {step}.\nIt must be a whole number from 0 to %d.'
		% [value, space.key, space.choices - 1]
	)
	return false


func _reject_value(
	observation: Dictionary, space: _Space, problem: String, column: PackedFloat32Array
) -> bool:
	if observation.has(space.key):
		error = (
			'sent %s for observation "%s" at index %d, at step {step}.\n'
			% [problem, space.key, column.size() - (rows - 1) * space.width]
		)
		error += "get_obs() must return numbers, bools or vectors."
	else:
		error = 'left out observation "%s" at step {step}.\n' % space.key
		error += "get_obs() must return the same keys at every step."
	return false


func _reject_size(space: _Space, column: PackedFloat32Array) -> bool:
	error = (
		'sent %d values for observation "%s" at step {step}, but declared %d.\n'
		% [column.size() - (rows - 1) * space.width, space.key, space.width]
	)
	error += "get_obs() must return the same sizes at every step."
	return false


func _reject_new_key(observation: Dictionary) -> bool:
	var extra := observation.duplicate()
	for space in _spaces:
		extra.erase(space.key)
	error = 'sent the new observation "%s" at step {step}.\n' % extra.keys()[0]
	error += "get_obs() must return the same keys at every step."
	return false
