extends RefCounted
## Holds the learning agents that share a policy, and builds the batch that they send at each step.

## Emitted when an agent's data is not valid. [param problem] completes a sentence about the agent.
signal failed(agent: _Agent, problem: String)

const _Actions := preload("../core/actions.gd")
const _Agent := preload("../core/agent.gd")
const _Branches := preload("../core/branches.gd")
const _Endings := preload("endings.gd")
const _Masks := preload("../core/masks.gd")
const _Observations := preload("../core/observations.gd")
const _PersonInput := preload("../input/person_input.gd")
const _Spaces := preload("../core/spaces.gd")

## The size of a batch with no more than ids, obs and rewards.
const PLAIN_FIELDS := 3

var policy_name: String
var spaces: _Spaces
var members: Array[_Agent] = []
var masked := false
var on_request := false
## Each decision comes with what get_action(), or a person with input_actions, would do.
var demonstrates := false
## For a trainer that needs a decision from everyone, also from a paused agent among running ones.
var asks_paused := false
var endings: _Endings
## Set while the agents of any group observe. An ending then waits for [method stop_observing].
var is_observing := false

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


func _init(policy: String, policy_spaces: _Spaces) -> void:
	policy_name = policy
	spaces = policy_spaces
	_observed = _Observations.new(spaces)
	endings = _Endings.new(spaces)


func add(agent: _Agent) -> void:
	members.append(agent)
	agent.role = agent.current_role()
	if agent.inputs != null:
		spaces.add_player(agent.inputs.names_by_key())
	if demonstrates and agent.inputs != null:
		_persons[agent] = _PersonInput.new(agent.inputs, agent.node.get_tree().root)
	agent.has_info = agent.overrides("get_info")
	_has_infos = _has_infos or agent.has_info
	masked = masked or agent.overrides("get_action_mask")
	on_request = on_request or agent.on_request
	agent.ended.connect(_on_ended)
	if agent.state == _Agent.State.ENDING:
		_on_ended(agent)


## Removes the leavers, and returns them. One that leaves in mid-episode can no longer be asked, so
## its last observation becomes its final one.
func remove_leavers() -> Array[_Agent]:
	var leavers := members.filter(func(agent: _Agent) -> bool: return agent.is_leaving)
	members = members.filter(_Agent.stays)
	for agent: _Agent in leavers:
		_persons.erase(agent)
		agent.ended.disconnect(_on_ended)
		if agent.state == _Agent.State.RUNNING and _repeat_last_observation(agent):
			agent.truncated = false
			agent.final_info = {}
			endings.agents.append(agent)
	return leavers


func poll_persons() -> void:
	for person: _PersonInput in _persons.values():
		person.poll()


## Ends a tick between decisions, and collects the rewards of the episodes that ended in it.
func close_tick() -> void:
	for agent in endings.agents:
		if agent.state == _Agent.State.ENDING:
			_collect_rewards([agent])
			agent.state = _Agent.State.OVER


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
		var may_hide_reward := agent.has_own_zeroing and not agent.withdrawn_observation.is_empty()
		if agent.in_play and (agent.node.reward != 0.0 or may_hide_reward):
			agent.collect_last_reward()
		elif agent.in_play:
			agent.collect_terms()
	endings.write_to(batch, _has_infos)
	for agent in endings.agents:
		if agent.state != _Agent.State.GONE:
			agent.state = _Agent.State.RESTING
			staying.append(agent)
	endings.clear()
	return staying


## Adds the decisions to [param batch]. False if an observation is at fault.
func observe(batch: Dictionary) -> bool:
	var ids := PackedInt32Array()
	var rewards := PackedFloat64Array()
	var began := PackedInt32Array()
	var has_stats := false
	var terms := []
	var asked := _unpaused_members() if _Agent.may_be_paused and not asks_paused else members
	_deciding = []
	_rows.clear()
	_observed.clear()
	for agent in asked:
		if not agent.in_play or (on_request and not agent.take_turn()):
			continue
		if agent.withdrawn_observation:
			_observed.add_row(agent.withdrawn_observation[0], agent.withdrawn_observation[1])
			agent.withdrawn_observation = []
		elif not _observed.add(agent.node.get_obs(), agent.frame_history):
			failed.emit(agent, _observed.error)
			return false
		if on_request:
			agent.last_observation = [_observed.columns, ids.size()]
		if agent.before_first_decision:
			# What it earned before its first decision is sent with the next.
			agent.before_first_decision = false
			began.append(ids.size())
			rewards.append(0.0)
		else:
			rewards.append(agent.step_reward)
			agent.step_reward = 0.0
			if agent.step_terms:
				terms.resize(ids.size())
				terms.append(_Endings.take_terms(agent))
		if agent.stats:
			has_stats = true
		_deciding.append(agent)
		ids.append(agent.id)
	batch["ids"] = ids.to_byte_array()
	batch["obs"] = _observed.to_bytes()
	batch["rewards"] = rewards.to_byte_array()
	if began:
		batch["began"] = began.to_byte_array()
	if demonstrates:
		batch["infos"] = _deciding.map(_demonstration_of)
	elif _has_infos:
		batch["infos"] = _deciding.map(_info_of)
	if has_stats:
		batch["stats"] = _deciding.map(_Endings.take_stats)
	if terms:
		terms.resize(ids.size())
		batch["terms"] = terms
	return not masked or _add_masks(batch)


## Takes the final observations of those who ended meanwhile, from what they have just observed.
func stop_observing(batch: Dictionary) -> void:
	is_observing = false
	while _ended_while_observing:
		var agent: _Agent = _ended_while_observing.pop_front()
		var row := _row_of(agent)
		if row < 0:
			_on_ended(agent)
			continue
		endings.observations.add_row(_observed.columns, row)
		endings.agents.append(agent)
		var has_info: bool = batch.has("infos") and not demonstrates
		agent.final_info = batch.infos[row].duplicate(true) if has_info else {}


## Returns the agents whose first decision is in [param batch].
func beginners_in(batch: Dictionary) -> Array:
	var rows: PackedByteArray = batch.get("began", PackedByteArray())
	return Array(rows.to_int32_array()).map(func(row: int) -> _Agent: return _deciding[row])


## Takes the decisions out of [param batch] again. Each agent keeps its observation.
func withdraw(batch: Dictionary) -> void:
	var rewards: PackedFloat64Array = batch.rewards.to_float64_array()
	for agent: _Agent in beginners_in(batch):
		agent.before_first_decision = true
	for row in _deciding.size():
		var agent := _deciding[row]
		agent.withdrawn_observation = [_observed.columns, row]
		agent.step_reward += rewards[row]
		agent.requested = not agent.is_done()
		if batch.has("stats"):
			agent.stats = batch.stats[row]
		if batch.has("terms") and batch.terms[row]:
			agent.step_terms = batch.terms[row]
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
	if _Agent.probe != null and _Agent.probe.agent in acting:
		_show_decision(_Agent.probe, acting.find(_Agent.probe.agent), columns)
	_Actions.apply(acting, spaces.actions, columns)
	return true


## Returns the ids of the agents that wait for an action, and their observations.
func pending_decisions() -> Array:
	return [_deciding.map(func(agent: _Agent) -> int: return agent.id), _observed.columns]


func restore_pending_decisions(earlier: Array) -> void:
	endings.clear()
	_rows.clear()
	_deciding = members.filter(func(agent: _Agent) -> bool: return agent.id in earlier[0])
	_observed.columns = earlier[1]


## Adds each agent's reward to its step's. Returns the agents that are waiting for an episode.
func _collect_rewards(agents: Array[_Agent]) -> Array[_Agent]:
	var waiting: Array[_Agent] = []
	var inspected: _Agent = _Agent.probe.agent if _Agent.probe != null else null
	for agent in agents:
		if agent.in_play:
			var node: Variant = agent.node
			var reward: Variant = node.get_reward()
			if reward is float or reward is int:
				agent.step_reward += reward
				agent.episode_return += reward
				if agent == inspected:
					_Agent.probe.note_reward(reward)
			else:
				failed.emit(
					agent, "sent the reward %s at step {step}.\nIt must be a number." % [reward]
				)
			if agent.pending_terms:
				agent.collect_terms()
			node.reward = 0.0
			if agent.has_own_zeroing:
				node.zero_reward()
		elif agent.present and agent.state != _Agent.State.OVER:
			waiting.append(agent)
	return waiting


func _show_decision(probe: RefCounted, row: int, columns: Array[Array]) -> void:
	var action := {}
	for index in columns.size():
		var space := spaces.actions[index]
		var values := columns[index].slice(row * space.width, (row + 1) * space.width)
		action[space.key] = values[0] if space.choices > 0 else values
	var masks := _masks.by_key() if _masks != null else {}
	probe.note_decision(spaces, _observed.columns, masks, _deciding.find(probe.agent), action)


## Leaves out the paused members, who keep their last observation in case they leave meanwhile.
func _unpaused_members() -> Array[_Agent]:
	for row in _deciding.size():
		if _deciding[row].is_paused():
			_deciding[row].last_observation = [_observed.columns, row]
	return members.filter(func(agent: _Agent) -> bool: return not agent.is_paused())


func _on_ended(agent: _Agent) -> void:
	if is_observing:
		_ended_while_observing.append(agent)
		return
	if agent.present and agent.withdrawn_observation.is_empty():
		# get_obs() may itself end other episodes, so rows and agents are added only after it.
		var observation: Variant = agent.node.get_obs()
		if not endings.observations.add(observation, agent.frame_history):
			failed.emit(agent, endings.observations.error)
	elif not _repeat_last_observation(agent):
		return
	endings.agents.append(agent)
	agent.final_info = _info_of(agent).duplicate(true)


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
		if not masks.add(_Masks.of(agent)):
			failed.emit(agent, masks.error)
			return false
	batch["masks"] = masks.columns
	_masks = masks
	return true


func _info_of(agent: _Agent) -> Dictionary:
	var info: Variant = agent.node.get_info() if agent.has_info and agent.present else {}
	if info is Dictionary:
		return info
	failed.emit(agent, "sent the info %s at step {step}.\nIt must be a Dictionary." % [info])
	return {}


func _demonstration_of(agent: _Agent) -> Dictionary:
	var action: Variant = agent.node.get_action()
	if _persons.has(agent):
		action = _persons[agent].read().merged(action if action is Dictionary else {}, true)
	return {"action": _Branches.split(action, agent.branches)}
