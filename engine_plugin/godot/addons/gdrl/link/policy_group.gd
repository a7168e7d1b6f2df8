extends RefCounted
## Holds the learning agents that share a policy, and builds the batch that they send at each step.

## Emitted when an agent's data is not valid. [param problem] completes a sentence about the agent.
signal failed(agent: _Agent, problem: String)

const _Actions := preload("../runtime/actions.gd")
const _Agent := preload("../runtime/agent.gd")
const _Branches := preload("../spaces/branches.gd")
const _ControllerCalls := preload("../common/controller_calls.gd")
const _Endings := preload("endings.gd")
const _Masks := preload("../spaces/masks.gd")
const _Observations := preload("../spaces/observations.gd")
const _Pauses := preload("../runtime/pauses.gd")
const _PersonInput := preload("../input/person_input.gd")
const _Spaces := preload("../spaces/spaces.gd")

## The size of a batch with no more than ids, obs and rewards.
const PLAIN_FIELDS := 3

var policy_name: String
var spaces: _Spaces
var members: Array[_Agent] = []
var masked := false
var on_request := false
var endings: _Endings

## Each decision comes with what get_action(), or a person with input_actions, would do.
var _demonstrates: bool
## For a trainer that needs a decision from everyone, also from a paused agent among running ones.
var _asks_paused: bool
## Set while the agents of any group observe. An ending then waits for [method stop_observing].
var _is_observing := false
## By agent: the columns and the row of an observation of this step that has yet to be sent.
var _withdrawn := {}
var _deciding: Array[_Agent] = []
var _observed: _Observations
## By agent: its row in _observed. It is filled when first needed.
var _rows := {}
var _ended_while_observing: Array[_Agent] = []
var _has_infos := false
## Those of the last decisions, if the policy has any.
var _masks: _Masks
## By agent: reads its input_actions from a person.
var _persons := {}


func _init(policy: String, policy_spaces: _Spaces, demonstrates: bool, asks_paused: bool) -> void:
	_demonstrates = demonstrates
	_asks_paused = asks_paused
	policy_name = policy
	spaces = policy_spaces
	_observed = _Observations.new(spaces)
	endings = _Endings.new(spaces)


func add(agent: _Agent) -> void:
	members.append(agent)
	var inputs := agent.actuator.inputs
	if inputs != null:
		spaces.add_player(inputs.names_by_key())
	if _demonstrates and inputs != null:
		_persons[agent] = _PersonInput.new(inputs, agent.node.get_tree().root)
	_has_infos = _has_infos or _ControllerCalls.overrides(agent.node, "get_info")
	masked = masked or _ControllerCalls.overrides(agent.node, "get_action_mask")
	on_request = on_request or agent.on_request
	agent.ended.connect(_on_ended)
	if agent.state == _Agent.State.ENDING:
		_on_ended(agent)


## Returns those of the leavers that were its members. One that leaves in mid-episode can no longer
## be asked, so its last observation becomes its final one.
func remove(leavers: Dictionary) -> Array[_Agent]:
	var own := members.filter(func(agent: _Agent) -> bool: return leavers.has(agent))
	members = members.filter(func(agent: _Agent) -> bool: return not leavers.has(agent))
	for agent: _Agent in own:
		_persons.erase(agent)
		_withdrawn.erase(agent)
		agent.ended.disconnect(_on_ended)
		if agent.state == _Agent.State.RUNNING and _repeat_last_observation(agent):
			endings.add(agent, {})
	return own


## Drops all that the trainer has not yet been told of the running episodes.
func forget_episodes() -> void:
	endings.clear()
	_withdrawn.clear()
	members.sort_custom(func(one: _Agent, other: _Agent) -> bool: return one.place < other.place)


func sort_by_id() -> void:
	members.sort_custom(func(one: _Agent, other: _Agent) -> bool: return one.id < other.id)


func poll_persons() -> void:
	for person: _PersonInput in _persons.values():
		person.poll()


## Ends a tick between decisions, and collects the rewards of the episodes that ended in it.
func close_tick() -> void:
	for agent in endings.agents:
		if agent.state == _Agent.State.ENDING:
			_collect_rewards([agent])
			agent.close()


## Collects all rewards at the end of a step. Returns the agents that are waiting for an episode.
func collect_rewards() -> Array[_Agent]:
	return _collect_rewards(members)


## Adds any endings to [param batch]. Returns those of their agents that are still there.
func report_endings(batch: Dictionary) -> Array[_Agent]:
	var staying: Array[_Agent] = []
	if endings.agents.is_empty():
		return staying
	for agent in endings.agents:
		# It may have been paid since its reward was collected, by whatever ended its episode.
		var may_hide_reward := _withdrawn.erase(agent) and agent.rewards.has_own_zeroing
		if agent.in_play and (agent.node.reward != 0.0 or may_hide_reward):
			agent.settle_reward()
		elif agent.in_play:
			agent.rewards.collect_terms()
	endings.write_to(batch, _has_infos)
	for agent in endings.agents:
		if agent.state != _Agent.State.GONE:
			agent.rest()
			staying.append(agent)
	endings.clear()
	return staying


func start_observing() -> void:
	_is_observing = true


## Adds the decisions to [param batch]. False if an observation is at fault.
func observe(batch: Dictionary) -> bool:
	var ids := PackedInt32Array()
	var rewards := PackedFloat64Array()
	var began := PackedInt32Array()
	var has_stats := false
	var terms := []
	var asked := _unpaused_members() if _Pauses.may_be_paused and not _asks_paused else members
	_deciding = []
	_rows.clear()
	_observed.clear()
	for agent in asked:
		if not agent.in_play or (on_request and not agent.take_turn()):
			continue
		if _withdrawn and _withdrawn.has(agent):
			_observed.add_row(_withdrawn[agent][0], _withdrawn[agent][1])
			_withdrawn.erase(agent)
		elif not _observed.add(agent.node.get_obs(), agent.frame_history):
			failed.emit(agent, _observed.error)
			return false
		if on_request:
			agent.keep_observation(_observed.columns, ids.size())
		var earned := agent.rewards
		if agent.before_first_decision:
			# What it earned before its first decision is sent with the next.
			agent.note_decision()
			began.append(ids.size())
			rewards.append(0.0)
		else:
			rewards.append(earned.take_reward())
			if earned.step_terms:
				terms.resize(ids.size())
				terms.append(earned.take_terms())
		if earned.stats:
			has_stats = true
		_deciding.append(agent)
		ids.append(agent.id)
	batch["ids"] = ids.to_byte_array()
	batch["obs"] = _observed.to_bytes()
	batch["rewards"] = rewards.to_byte_array()
	if began:
		batch["began"] = began.to_byte_array()
	if _demonstrates:
		batch["infos"] = _deciding.map(_demonstration_of)
	elif _has_infos:
		batch["infos"] = _deciding.map(_info_of)
	if has_stats:
		batch["stats"] = _deciding.map(_take_stats_of)
	if terms:
		terms.resize(ids.size())
		batch["terms"] = terms
	return not masked or _add_masks(batch)


## Takes the final observations of those who ended meanwhile, from what they have just observed.
func stop_observing(batch: Dictionary) -> void:
	_is_observing = false
	while _ended_while_observing:
		var agent: _Agent = _ended_while_observing.pop_front()
		var row := _row_of(agent)
		if row < 0:
			_on_ended(agent)
			continue
		endings.observations.add_row(_observed.columns, row)
		var has_info: bool = batch.has("infos") and not _demonstrates
		endings.add(agent, batch.infos[row].duplicate(true) if has_info else {})


## Returns the agents whose first decision is in [param batch].
func beginners_in(batch: Dictionary) -> Array:
	var rows: PackedByteArray = batch.get("began", PackedByteArray())
	return Array(rows.to_int32_array()).map(func(row: int) -> _Agent: return _deciding[row])


## Takes the decisions out of [param batch] again. Each agent keeps its observation.
func withdraw(batch: Dictionary) -> void:
	var rewards: PackedFloat64Array = batch.rewards.to_float64_array()
	for agent: _Agent in beginners_in(batch):
		agent.note_decision(false)
	for row in _deciding.size():
		var agent := _deciding[row]
		_withdrawn[agent] = [_observed.columns, row]
		agent.set_requested(not agent.is_done())
		agent.rewards.put_back(
			rewards[row],
			batch.terms[row] if batch.has("terms") else null,
			batch.stats[row] if batch.has("stats") else null
		)
	for field: String in batch.keys():
		if field != "endings":
			batch.erase(field)


## Applies the trainer's actions, or returns false if their sizes are wrong. [param only] lists the
## ids that act, or is null for all who were asked.
func act(packed: Array, only: Variant) -> bool:
	var acting := _deciding
	if only != null:
		var ids := {}
		for id: int in only.to_int32_array():
			ids[id] = true
		acting = _deciding.filter(func(agent: _Agent) -> bool: return agent.id in ids)
	var columns: Array[Array] = []
	for space in spaces.actions:
		var bytes: PackedByteArray = packed[columns.size()]
		if bytes.size() != acting.size() * space.width * 4:
			return false
		if space.choices > 0:
			columns.append(Array(bytes.to_int32_array()))
		else:
			columns.append(Array(bytes.to_float32_array()))
	if _Agent.watched != null and _Agent.watched in acting:
		_show_decision(_Agent.watched, acting.find(_Agent.watched), columns)
	_Actions.apply(acting, spaces.actions, columns)
	return true


## Returns what the agent in that row of the last decisions has observed: an array for each key.
func observation_at(row: int) -> Array:
	if _observed.rows == 1:
		return _observed.columns
	var one := _Observations.new(spaces)
	one.add_row(_observed.columns, row)
	return one.columns


## Returns the ids of the agents that wait for an action, and their observations.
func pending_decisions() -> Array:
	return [_deciding.map(func(agent: _Agent) -> int: return agent.id), _observed.columns]


func restore_pending_decisions(earlier: Array) -> void:
	endings.clear()
	_rows.clear()
	_deciding = members.filter(func(agent: _Agent) -> bool: return agent.id in earlier[0])
	_observed.restore(earlier[1])


## Adds each agent's reward to its step's. Returns the agents that are waiting for an episode.
func _collect_rewards(agents: Array[_Agent]) -> Array[_Agent]:
	var waiting: Array[_Agent] = []
	for agent in agents:
		if agent.in_play:
			var problem := agent.rewards.collect()
			if problem:
				failed.emit(agent, problem)
		elif agent.present and agent.state != _Agent.State.OVER:
			waiting.append(agent)
	return waiting


func _show_decision(agent: _Agent, row: int, columns: Array[Array]) -> void:
	var action := {}
	for index in columns.size():
		var space := spaces.actions[index]
		var values := columns[index].slice(row * space.width, (row + 1) * space.width)
		action[space.key] = values[0] if space.choices > 0 else values
	var masks := _masks.by_key() if _masks != null else {}
	agent.decided.emit(spaces, _observed.columns, masks, _deciding.find(agent), action)


## Leaves out the paused members, who keep their last observation in case they leave meanwhile.
func _unpaused_members() -> Array[_Agent]:
	for row in _deciding.size():
		if _deciding[row].is_paused():
			_deciding[row].keep_observation(_observed.columns, row)
	return members.filter(func(agent: _Agent) -> bool: return not agent.is_paused())


func _on_ended(agent: _Agent) -> void:
	if _is_observing:
		_ended_while_observing.append(agent)
		return
	if agent.present and not _withdrawn.has(agent):
		# get_obs() may itself end other episodes, so rows and agents are added only after it.
		var observation: Variant = agent.node.get_obs()
		if not endings.observations.add(observation, agent.frame_history):
			failed.emit(agent, endings.observations.error)
	elif not _repeat_last_observation(agent):
		return
	# So may get_info(), whose result is filled in afterwards.
	var info := {}
	endings.add(agent, info)
	info.merge(_info_of(agent).duplicate(true))


func _repeat_last_observation(agent: _Agent) -> bool:
	var row := _row_of(agent)
	var seen := agent.last_observation if row < 0 else [_observed.columns, row]
	if agent.before_first_decision or seen.is_empty():
		return false
	endings.observations.add_row(seen[0], seen[1])
	return true


func _row_of(agent: _Agent) -> int:
	if _rows.is_empty():
		for row in _deciding.size():
			_rows[_deciding[row]] = row
	return _rows.get(agent, -1)


func _add_masks(batch: Dictionary) -> bool:
	var masks := _Masks.new(spaces.actions)
	for agent in _deciding:
		if not masks.add(agent.mask()):
			failed.emit(agent, masks.error)
			return false
	batch["masks"] = masks.columns
	_masks = masks
	return true


func _take_stats_of(agent: _Agent) -> Dictionary:
	return agent.rewards.take_stats()


func _info_of(agent: _Agent) -> Dictionary:
	var info: Variant = agent.node.get_info() if _has_infos and agent.present else {}
	if info is Dictionary:
		return info
	failed.emit(agent, "sent the info %s at step {step}.\nIt must be a Dictionary." % [info])
	return {}


func _demonstration_of(agent: _Agent) -> Dictionary:
	var action: Variant = agent.node.get_action()
	if _persons.has(agent):
		action = _persons[agent].read().merged(action if action is Dictionary else {}, true)
	return {"action": _Branches.split(action, agent.actuator.branches)}
