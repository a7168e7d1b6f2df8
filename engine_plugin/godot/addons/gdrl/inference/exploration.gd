extends RefCounted
## Draws one agent's actions in an episode as Q(λ), DQN and TD3 do in training.
##
## These have no distribution to draw from. They add noise, or now and then hold a random action.

const _Space := preload("../spaces/space.gd")

const LONGEST_HOLD := 1000

var _rate: float
var _bins: int
var _noise: float
## For a hold of one step, of two, and so on.
var _hold_weights := PackedFloat32Array()
var _held := {}
var _steps_left := 0


## Takes the policy's metadata of that name.
func _init(settings: Dictionary) -> void:
	_rate = _number(settings, "rate")
	_bins = int(_number(settings, "bins"))
	_noise = _number(settings, "noise")
	for steps in range(1, clampi(int(_number(settings, "longest_hold")), 1, LONGEST_HOLD) + 1):
		_hold_weights.append(1.0 / (steps * steps))


## Returns a value for that key, drawn evenly among those that [param mask] allows.
static func random_value(
	space: _Space, mask: PackedByteArray, rng: RandomNumberGenerator, bins: int = 0
) -> Variant:
	if space.choices > 0:
		return rng.rand_weighted(Array(mask)) if mask else rng.randi_range(0, space.choices - 1)
	var values := []
	for index in space.width:
		var bounds := space.bounds_at(index)
		if bins > 1:
			values.append(remap(rng.randi_range(0, bins - 1), 0, bins - 1, bounds.x, bounds.y))
		else:
			values.append(rng.randf_range(bounds.x, bounds.y))
	return values


## Changes the best [param action] into the one to play.
func apply(
	action: Dictionary, spaces: Array[_Space], masks: Dictionary, rng: RandomNumberGenerator
) -> void:
	if masks.keys().any(func(key: String) -> bool: return _held and not masks[key][_held[key]]):
		_steps_left = 0
	if _steps_left == 0 and rng.randf() < _chance_to_begin():
		_steps_left = 1 + rng.rand_weighted(_hold_weights)
		for space in spaces:
			var mask: PackedByteArray = masks.get(space.key, PackedByteArray())
			_held[space.key] = random_value(space, mask, rng, _bins)
	if _steps_left > 0:
		_steps_left -= 1
		action.merge(_held.duplicate(true), true)
	elif _noise > 0.0:
		for space in spaces:
			if space.choices == 0:
				_add_noise(action[space.key], space, rng)


## A hold lasts several steps, so fewer must begin than the rate says.
func _chance_to_begin() -> float:
	var total := 0.0
	var weighted := 0.0
	for index in _hold_weights.size():
		total += _hold_weights[index]
		weighted += _hold_weights[index] * (index + 1)
	return _rate / (_rate + weighted / total * (1.0 - _rate))


func _add_noise(values: Array, space: _Space, rng: RandomNumberGenerator) -> void:
	for index in values.size():
		var bounds := space.bounds_at(index)
		var drawn := rng.randfn(values[index], _noise * (bounds.y - bounds.x) / 2.0)
		values[index] = clampf(drawn, bounds.x, bounds.y)


static func _number(settings: Dictionary, key: String) -> float:
	return settings[key] if settings.get(key) is float else 0.0
