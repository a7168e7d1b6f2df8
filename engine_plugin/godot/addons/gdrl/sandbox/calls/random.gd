extends RefCounted
## Stands in for what Godot seeds from the system, and draws those seeds from the episode's.

static var _seeds := RandomNumberGenerator.new()
## The game's generators, each as a weak reference and the seed that it was given.
static var _generators := []
static var _next_pruning := 64

var _generator: RandomNumberGenerator


## Also reseeds the generators that the game still has, unless it chose their seeds itself.
static func restart(new_seed: int) -> void:
	_seeds.seed = ~new_seed  # Not the sequence of the global generator.
	_prune()
	for entry: Array in _generators:
		entry[1] = _draw_seed()
		entry[0].get_ref().seed = entry[1]


static func forget_generators() -> void:
	_generators = []


static func create() -> RandomNumberGenerator:
	var generator := RandomNumberGenerator.new()
	_seed(generator)
	return generator


static func reseed() -> void:
	seed(_draw_seed())


static func of(receiver: Variant) -> Variant:
	return new(receiver) if receiver is RandomNumberGenerator else receiver


static func _seed(generator: RandomNumberGenerator) -> void:
	generator.seed = _draw_seed()
	if Thread.is_main_thread():
		_generators.append([weakref(generator), generator.seed])
		if _generators.size() > _next_pruning:
			_prune()


static func _draw_seed() -> int:
	return _seeds.randi() << 31 ^ _seeds.randi()


static func _prune() -> void:
	var is_ours := func(entry: Array) -> bool:
		return entry[0].get_ref() != null and entry[0].get_ref().seed == entry[1]
	_generators = _generators.filter(is_ours)
	_next_pruning = 64 + 2 * _generators.size()


func _init(generator: RandomNumberGenerator) -> void:
	_generator = generator


func randomize() -> void:
	_seed(_generator)
