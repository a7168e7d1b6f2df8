extends SceneTree
## Decodes and re-encodes each hex line of the file it is given.

const Msgpack := preload("res://addons/gdrl/link/msgpack.gd")


func _init():
	var codec := Msgpack.new()
	var answers := []
	for line in JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0])):
		var value = codec.decode(line.hex_decode())
		answers.append("error" if codec.error else codec.encode(value).hex_encode())
	print("ANSWER ", JSON.stringify(answers))
	quit()
