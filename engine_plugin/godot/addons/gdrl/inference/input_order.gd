extends RefCounted
## Matches the input actions that a policy learned with an agent's, by their names.
##
## Their keys and choices go by position, so they move when input_actions is reordered. If either
## side has no names, they are matched by position. gdrl's input_order.py follows the same rules.

const _InputActions := preload("../input/input_actions.gd")
const _Space := preload("../spaces/space.gd")

const WORD := "[A-Z]?[^A-Z0-9_ ./-]+|[A-Z]+|[0-9]+"

## Why they cannot be matched, as the end of a sentence.
var error := ""
## The metadata of the policy's actions, by the key that the agent has for each.
var actions: Dictionary
## By the agent's key, where its names are in another order: the policy's place for each of them.
var places := {}


## [param trained] is the metadata of the policy's actions, by its own keys.
func _init(trained: Dictionary, spaces: Array[_Space]) -> void:
	actions = trained
	var known := _players_of(trained.values().map(_Space.from_description))
	var own := _players_of(spaces)
	if known.is_empty() or own.is_empty():
		return
	var names := _flat(own[0])
	var same := known.filter(func(player: Dictionary) -> bool: return _shares(player, names))
	var former := {}
	var renamed := {}
	for player: Dictionary in same if same else known:
		var found := _by_name(_flat(player), names) if same else _by_words(_flat(player), names)
		if former.is_empty() or found.size() > renamed.size():
			former = player
			renamed = found
	var missing := _flat(former).filter(func(name: String) -> bool: return not renamed.has(name))
	var added := names.filter(func(name: String) -> bool: return name not in renamed.values())
	if missing:
		error = "input_actions lacks " + _quoted(missing)
	elif added:
		error = "it has not learned to press " + _quoted(added)
	else:
		_match(former, own[0], renamed, spaces)


func _match(
	former: Dictionary, own: Dictionary, renamed: Dictionary, spaces: Array[_Space]
) -> void:
	var trained := actions
	actions = trained.duplicate()
	for key: String in former:
		actions.erase(key)
	for key: String in former:
		var wanted: Array = former[key].map(func(name: String) -> String: return renamed[name])
		var holds_it := func(space: _Space) -> bool: return wanted[0] in own.get(space.key, [])
		var space := spaces[spaces.find_custom(holds_it)]
		var order: Array = own[space.key].map(func(name: String) -> int: return wanted.find(name))
		var was_choice: bool = _Space.from_description(trained[key]).choices > 0
		if order.size() != wanted.size() or -1 in order or was_choice != (space.choices > 0):
			error = "input_actions has %s in another form" % _quoted(wanted)
		elif order != range(order.size()):
			places[space.key] = order
		actions[space.key] = trained[key].merged({"key": space.key}, true)


## Returns a Dictionary for each player, with the names that it presses by key.
static func _players_of(spaces: Array) -> Array[Dictionary]:
	var players: Array[Dictionary] = []
	for space: _Space in spaces:
		players.resize(maxi(players.size(), space.inputs.size()))
		for player in space.inputs.size():
			players[player][space.key] = space.inputs[player]
	return players


static func _shares(player: Dictionary, names: Array) -> bool:
	var is_shared := func(name: String) -> bool:
		return name != _InputActions.MOUSE and name in names
	return _flat(player).any(is_shared)


static func _by_name(before: Array, now: Array) -> Dictionary:
	var found := {}
	for name: String in before:
		if name in now:
			found[name] = name
	return found


## Pairs names such as "p1_jump" and "p2_jump", which differ by each side's common words.
static func _by_words(before: Array, now: Array) -> Dictionary:
	var sides: Array[Dictionary] = [_words_of(before), _words_of(now)]
	var common: Array[Array] = [_common(sides[0].values()), _common(sides[1].values())]
	for side in 2:
		for words: Array in sides[side].values():
			for word: String in common[side]:
				if word not in common[1 - side]:
					words.erase(word)
	var found := _by_name(before, now)
	for name: String in sides[0]:
		var other: Variant = sides[1].find_key(sides[0][name])
		if other != null and sides[0][name]:
			found[name] = other
	return found


## Returns the sorted words of each name but that of the mouse.
static func _words_of(names: Array) -> Dictionary:
	var pattern := RegEx.create_from_string(WORD)
	var in_lower_case := func(word: RegExMatch) -> String: return word.get_string().to_lower()
	var words := {}
	for name: String in names:
		if name != _InputActions.MOUSE:
			words[name] = pattern.search_all(name).map(in_lower_case)
			words[name].sort()
	return words


static func _common(lists: Array) -> Array:
	var common := []
	for word: String in lists[0] if lists else []:
		if word not in common and lists.all(func(words: Array) -> bool: return word in words):
			common.append(word)
	return common


static func _flat(player: Dictionary) -> Array:
	return player.values().reduce(func(all: Array, names: Array) -> Array: return all + names, [])


static func _quoted(names: Array) -> String:
	return '"%s"' % '", "'.join(names)
