extends "base.gd"
## Only a comment speaks of is_on_screen().

var size := DisplayServer.window_get_size()
