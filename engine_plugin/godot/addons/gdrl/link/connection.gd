extends RefCounted
## Framed messages over TCP. Any failure closes the connection, and [member error] says why.

const Msgpack := preload("msgpack.gd")

const MAX_FRAME := 256 << 20
const JSON_OPENING := 0x7b

var error := ""

var _peer := StreamPeerTCP.new()
var _codec := Msgpack.new()
var _partial := PackedByteArray()
var _frame_size := -1


func _init(host: String, port: int) -> void:
	if _peer.connect_to_host(host, port) != OK:
		close("cannot dial %s:%d" % [host, port])


func is_open() -> bool:
	return error.is_empty()


## Advances the dialling; true once connected.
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


func disable_batching() -> void:
	_peer.set_no_delay(true)


## Returns why the message cannot be encoded, if so; the connection then stays open.
func send(message: Dictionary) -> String:
	var body := _codec.encode(message)
	if not _codec.error.is_empty():
		return _codec.error
	var frame := PackedInt32Array([body.size()]).to_byte_array()
	frame.append_array(body)
	if is_open() and _peer.put_data(frame) != OK:
		close("the connection is closed")
	return ""


## Sleeps until a message arrives. Empty if the connection is lost.
func receive() -> Dictionary:
	# get_u32() would return garbage once the peer has gone; get_data() has an error code.
	var read := _peer.get_data(4)
	if read[0] == OK and _accept_size(read[1]):
		read = _peer.get_data(_frame_size)
		_frame_size = -1
		if read[0] == OK:
			return _decode(read[1])
	close("the connection is closed")
	return {}


## Never waits. Empty until a whole message has arrived.
func try_receive() -> Dictionary:
	while is_established():
		var missing := (4 if _frame_size < 0 else _frame_size) - _partial.size()
		var arrived: PackedByteArray = _peer.get_partial_data(missing)[1]
		_partial.append_array(arrived)
		if arrived.size() < missing:
			break
		var whole := _partial
		_partial = PackedByteArray()
		if _frame_size < 0:
			_accept_size(whole)
			continue
		_frame_size = -1
		# The server's greeting is JSON, and is meant for Godot RL Agents builds.
		if whole[0] != JSON_OPENING:
			return _decode(whole)
	return {}


func close(reason: String) -> void:
	if is_open():
		error = reason
		_peer.disconnect_from_host()


func _accept_size(header: PackedByteArray) -> bool:
	_frame_size = header.decode_u32(0)
	if _frame_size == 0 or _frame_size > MAX_FRAME:
		close("the other side does not speak gdrl's protocol")
	return is_open()


func _decode(body: PackedByteArray) -> Dictionary:
	var message: Variant = _codec.decode(body)
	if message is Dictionary and message.has("type"):
		return message
	close("the other side does not speak gdrl's protocol")
	return {}
