extends RefCounted
## Plays a block of steps without asking the trainer: from a list of actions, and where that is
## silent, with a copy of its policy. docs/protocol.md describes the request.

const _Agent := preload("../runtime/agent.gd")
const _Policy := preload("../inference/policy.gd")
const _PolicyFile := preload("../inference/policy_file.gd")
const _PolicyGroup := preload("policy_group.gd")

## The fields of a batch that have an entry for each row, if any row needs one.
const LISTS: Array[String] = ["infos", "stats", "terms"]

var steps_left := 0

var _request := {}
var _group: _PolicyGroup
var _policy: _Policy
var _policy_bytes := PackedByteArray()
## The steps that have been played. Those that follow each other with no change share a span.
var _spans := []


## Takes the field `ahead` of a trainer's actions. Returns why it cannot be played, or "".
func begin(request: Dictionary, groups: Array[_PolicyGroup]) -> String:
	_request = request
	_group = groups[0]
	if groups.size() > 1 or _group.masked or _group.on_request:
		return "it has several policies, masks or turns"
	steps_left = request.steps
	if not request.has("policy"):
		return ""
	if request.policy != _policy_bytes:
		_policy_bytes = request.policy
		_policy = _Policy.new(_PolicyFile.new(_policy_bytes), _group.spaces, false)
	return "its policy has a memory" if _policy.file.memory else _policy.error


## Adds actions to the decisions of [param batch]. False if the trainer has to choose them.
func choose(batch: Dictionary) -> bool:
	var ids: PackedInt32Array = batch.ids.to_int32_array()
	var agents: int = _request.agents
	var first: int = (_request.steps - steps_left) * agents
	var given: PackedByteArray = _request.given.slice(first, first + mini(agents, ids.size()))
	given.resize(ids.size())
	if given.has(0) and not _request.has("policy"):
		return false
	var actions: Array[PackedByteArray] = []
	for _space in _group.spaces.actions:
		actions.append(PackedByteArray())
	for row in ids.size():
		var is_watched: bool = _Agent.watched != null and _Agent.watched.id == ids[row]
		var chosen := {}
		if not given[row] or (is_watched and _request.has("policy")):
			chosen = _policy.decide(_group.observation_at(row), PackedFloat32Array())
			if is_watched:
				_Agent.watched.scored.emit(_policy.scores(), _policy.has_logits())
		if given[row]:
			_append_given(first + row, actions)
		else:
			_append_chosen(chosen, actions)
	batch["actions"] = actions
	batch["given"] = given
	return true


## Keeps a step that has its actions. [param changes] says who has joined and left.
func keep(batch: Dictionary, changes: Dictionary) -> void:
	steps_left -= 1
	if batch.has("infos"):
		batch["infos"] = batch.infos.duplicate(true)
	if _spans and not changes and not batch.has("endings") and batch.ids == _spans[-1].batch.ids:
		_spans[-1].steps += 1
		_append_step(batch, _spans[-1].batch)
	else:
		_spans.append(changes.merged({"steps": 1, "batch": batch}))


## Ends the block, and returns its steps.
func finish() -> Array:
	var spans := _spans
	_spans = []
	steps_left = 0
	return spans


func _append_given(at: int, actions: Array[PackedByteArray]) -> void:
	for index in actions.size():
		var size := 4 * _group.spaces.actions[index].width
		actions[index].append_array(_request.actions[index].slice(at * size, (at + 1) * size))


func _append_chosen(chosen: Dictionary, actions: Array[PackedByteArray]) -> void:
	for index in actions.size():
		var value: Variant = chosen[_group.spaces.actions[index].key]
		if value is int:
			actions[index].append_array(PackedInt32Array([value]).to_byte_array())
		else:
			actions[index].append_array(PackedFloat32Array(value).to_byte_array())


func _append_step(batch: Dictionary, span: Dictionary) -> void:
	var before: int = span.given.size()
	for field: String in ["given", "rewards"]:
		span[field].append_array(batch[field])
	for index: int in batch.obs.size():
		span.obs[index].append_array(batch.obs[index])
	for index: int in batch.actions.size():
		span.actions[index].append_array(batch.actions[index])
	for row: int in batch.began.to_int32_array() if batch.has("began") else []:
		var began: PackedByteArray = span.get_or_add("began", PackedByteArray())
		began.append_array(PackedInt32Array([before + row]).to_byte_array())
	for field in LISTS:
		if batch.has(field) or span.has(field):
			var entries: Array = span.get_or_add(field, [])
			_pad(entries, before)
			entries.append_array(batch.get(field, []))
			_pad(entries, span.given.size())


static func _pad(entries: Array, size: int) -> void:
	while entries.size() < size:
		entries.append({})
