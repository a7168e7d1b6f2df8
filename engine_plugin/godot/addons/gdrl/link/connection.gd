extends RefCounted
## Sends and receives framed messages over TCP. Any failure closes the connection, and
## [member error] says why.

const _MessageTemplate := preload("message_template.gd")
const _Msgpack := preload("msgpack.gd")

const MAX_FRAME := 256 << 20
const READ_SIZE := 4096
## How many waits go straight to sleep after three spins in a row were in vain.
const SPIN_PENALTY := 16

var error := ""

var _peer := StreamPeerTCP.new()
var _codec := _Msgpack.new()
var _buffer := PackedByteArray()
var _missing := 4
var _spin_usec := 0
var _spins_to_skip := 0
var _misses := 0
var _template: _MessageTemplate
var _template_header: PackedByteArray


func _init(host: String, port: int) -> void:
	var address := host if host.is_valid_ip_address() else IP.resolve_hostname(host, IP.TYPE_IPV4)
	if not address or _peer.connect_to_host(address, port) != OK:
		close("cannot dial %s:%d" % [host, port])


func is_open() -> bool:
	return error.is_empty()


## Polls the socket, and returns true once it is connected.
func is_established() -> bool:
	if not is_open():
		return false
	_peer.poll()
	match _peer.get_status():
		StreamPeerTCP.STATUS_CONNECTED:
			return true
		StreamPeerTCP.STATUS_CONNECTING:
			return false
	close("the connection is closed")
	return false


## Sets how long [method receive] looks for an answer before it sleeps.
func set_spin(usec: int) -> void:
	_spin_usec = usec


func set_no_delay() -> void:
	_peer.set_no_delay(true)


## Sends a message, or returns why it cannot be encoded; the connection then stays open. With
## [param keep], it becomes the template for [method send_from_template].
func send(message: Dictionary, keep: bool = false) -> String:
	var body := _codec.encode(message)
	if not _codec.error.is_empty():
		return _codec.error
	var frame := PackedInt32Array([body.size()]).to_byte_array()
	if keep:
		_template = _MessageTemplate.new(body, _codec.spans)
		_template_header = frame.duplicate()
	frame.append_array(body)
	_put(frame)
	return ""


func send_from_template(fields: Array[PackedByteArray]) -> void:
	var frame := _template_header.duplicate()
	_template.fill(fields, frame)
	_put(frame)


## Waits for a frame. Empty if the connection is lost.
func receive() -> PackedByteArray:
	var body := _cut_frame() if _buffer else PackedByteArray()
	if not body and _spin_usec > 0:
		body = _spin()
	while not body and not error:
		# get_u32() would return garbage once the peer has gone; get_data() has an error code.
		_read(_peer.get_data(_missing))
		body = _cut_frame()
	return body


## Returns the next frame without waiting. Empty until a whole frame has arrived.
func try_receive() -> PackedByteArray:
	var body := _cut_frame()
	if not body and is_established():
		_read(_peer.get_partial_data(maxi(_missing, READ_SIZE)))
		body = _cut_frame()
	return body


## Whether the other side has begun to send a frame.
func has_input() -> bool:
	return not _buffer.is_empty() or (is_open() and _peer.get_available_bytes() > 0)


## Decodes a frame. If that is not a message, it closes the connection and returns nothing.
func decode(body: PackedByteArray) -> Dictionary:
	var message: Variant = _codec.decode(body)
	if message is Dictionary and message.has("type"):
		return message
	close("the other side does not speak gdrl's protocol")
	return {}


## Makes a template of the frame that was just decoded.
func template_of(body: PackedByteArray) -> _MessageTemplate:
	return _MessageTemplate.new(body, _codec.spans)


func close(reason: String) -> void:
	if is_open():
		error = reason
		_peer.disconnect_from_host()


## Busy-waits briefly for a frame, since waking a sleeping core can take longer than a whole step.
func _spin() -> PackedByteArray:
	if _spins_to_skip > 0:
		_spins_to_skip -= 1
		return PackedByteArray()
	var deadline := Time.get_ticks_usec() + _spin_usec
	while not error and Time.get_ticks_usec() < deadline:
		var read := _peer.get_partial_data(READ_SIZE)
		if read[0] != OK or read[1]:
			_misses = 0
			_read(read)
			return _cut_frame()
	_misses += 1
	if _misses >= 3:
		_spins_to_skip = SPIN_PENALTY
	return PackedByteArray()


func _put(frame: PackedByteArray) -> void:
	if not error and _peer.put_data(frame) != OK:
		close("the connection is closed")


func _read(result: Array) -> void:
	if result[0] == OK:
		_buffer.append_array(result[1])
	else:
		close("the connection is closed")


func _cut_frame() -> PackedByteArray:
	_missing = 4 - _buffer.size()
	if _missing > 0:
		return PackedByteArray()
	var size := _buffer.decode_u32(0)
	if size == 0 or size > MAX_FRAME:
		close("the other side does not speak gdrl's protocol")
	_missing += size
	if _missing > 0:
		return PackedByteArray()
	var body := _buffer.slice(4, 4 + size)
	_buffer = _buffer.slice(4 + size)
	_missing = 4
	return body
