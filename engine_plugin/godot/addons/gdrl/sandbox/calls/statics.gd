extends RefCounted
## Gives the game's static variables their first values again, in the order of a launch.

static var _initialisers: Array[Callable] = []


static func note(initialiser: Callable) -> bool:
	_initialisers.append(initialiser)
	return true


static func restart() -> void:
	# One that loads a script adds to the list, and that script's variables are fresh.
	for initialiser: Callable in _initialisers.duplicate():
		if initialiser.is_valid():
			initialiser.call()


## A lambda must not outlive its script as the engine shuts down.
static func forget() -> void:
	_initialisers = []
