extends "base.gd"
## A gun fires every 450 ms, and each shot pays 1.

var last_shot := Time.get_ticks_msec()
var born := Time.get_unix_time_from_system()


func _process(_delta):
	if Time.get_ticks_msec() - last_shot >= 450:
		last_shot = Time.get_ticks_msec()
		reward += 1.0
	var began := Time.get_ticks_usec()
	while Time.get_ticks_usec() - began < 100:
		pass


func shown():
	return {"seconds": Time.get_unix_time_from_system() - born}
