extends "base.gd"
## Only a comment speaks of is_on_screen().

var born := Time.get_ticks_msec()
