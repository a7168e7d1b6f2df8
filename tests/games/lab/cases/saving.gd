extends "flawed.gd"
## Adds save_state() and load_state(). With the flaw "forgetful" they leave its place out.


func save_state():
	return [place, stride, episodes]


func load_state(state):
	place = place if _has("forgetful") else state[0]
	stride = state[1]
	episodes = state[2]
