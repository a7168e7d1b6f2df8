extends RefCounted
## Plays the learning agents in lock-step with a trainer.

const _Agent := preload("../core/agent.gd")
const _Connection := preload("connection.gd")
const _Episodes := preload("../core/episodes.gd")
const _MessageTemplate := preload("message_template.gd")
const _MessageSender := preload("message_sender.gd")
const _TickPacer := preload("../core/tick_pacer.gd")
const _Snapshots := preload("../core/snapshots.gd")
const _Spaces := preload("../core/spaces.gd")
const _PolicyGroup := preload("policy_group.gd")

## How long a game takes to reset itself: one tick to see needs_reset, and one for physics to follow
## what that has moved.
const SELF_RESET_TICKS := 2

var connection: _Connection
## The scene's value, unless the trainer overrides it.
var action_repeat := 1
var sender: _MessageSender

var _welcome: Dictionary
var _same_step: bool
var _episodes: _Episodes
var _pacer: _TickPacer
var _groups: Array[_PolicyGroup] = []
var _new_agents: Array[_Agent] = []
var _started := false
var _next_decision := 0
var _step := 0
## True until the first episodes have been acted in or replaced.
var _first_episodes_unused := true
## A reset message that waits for games which reset themselves.
var _pending_reset := {}
var _options := {}
var _act_template: _MessageTemplate


func _init(link: _Connection, welcome: Dictionary, episodes: _Episodes, pacer: _TickPacer) -> void:
	connection = link
	connection.spin_usec = welcome.get("spin_usec", 0)
	_welcome = welcome
	_same_step = welcome.autoreset == "same_step"
	_episodes = episodes
	_pacer = pacer
	sender = _MessageSender.new(link)


func add(agent: _Agent) -> void:
	agent.keeps_stats = true
	_new_agents.append(agent)


func remove(agent: _Agent) -> void:
	_new_agents.erase(agent)
	for group in _groups:
		if agent in group.members:
			group.remove(agent)
			sender.left.append(agent.id)


## Call this as each tick begins. At a decision it waits for the trainer, so game time stands still.
func advance() -> void:
	if _Agent.tick < _next_decision:
		for group in _groups:
			group.close_tick()
		return
	if _pending_reset:
		_finish_reset(_pending_reset)
		_pending_reset = {}
	elif _started:
		_report_step()
	else:
		_start()
	while connection.is_open() and not _handle_message(_pacer.wait_for(connection)):
		pass
	_next_decision = _Agent.tick + (SELF_RESET_TICKS if _pending_reset else action_repeat)


## Begins the first episodes and sends the spec. Spaces are read only then, since get_obs() may need
## what on_episode_begin() sets up.
func _start() -> void:
	if _welcome.get("action_repeat") != null:
		action_repeat = _welcome.action_repeat
	if _new_agents.is_empty():
		sender.fail(
			"The scene has a Sync node but no agents.\nAdd an AIController2D or AIController3D."
		)
		return
	_episodes.reseed(_welcome.seed)
	_episodes.seed_globals()
	sender.origin = _episodes.origin()
	_begin_episodes([])
	_started = true
	var policies := []
	for group in _groups:
		var traits := {
			"name": group.policy_name, "masked": group.masked, "on_request": group.on_request
		}
		policies.append(group.spaces.describe().merged(traits))
	var spec := {
		"type": "spec",
		"tick_rate": _pacer.tick_rate(),
		"action_repeat": action_repeat,
		"autoreset": _welcome.autoreset,
		"policies": policies,
	}
	sender.send_spec(spec)


## Handles one message from the trainer. Returns true once game time is to move on.
func _handle_message(body: PackedByteArray) -> bool:
	if not body:
		return false
	var fields := _act_template.extract(body) if _act_template else ([] as Array[PackedByteArray])
	if fields:
		_act(fields, null)
		return true
	var message := connection.decode(body)
	if message.has("params"):
		_welcome.params = message.params
		_episodes.params = _welcome.params.merged(_options, true)
		_first_episodes_unused = false
	match message.get("type"):
		"act":
			for group_fields: Array in message.actions:
				fields.append_array(group_fields)
			_act_template = (
				null
				if message.has("ids") or message.has("params")
				else connection.template_of(body)
			)
			_act(fields, message.get("ids"))
			return true
		"reset":
			_reset(message)
			return not _pending_reset.is_empty()
		"save":
			var pending_decisions := _groups.map(
				func(group: _PolicyGroup) -> Array: return group.pending_decisions()
			)
			sender.send_state(_Snapshots.save(_episodes, [pending_decisions, _step, _options]))
		"load":
			_load(message.state)
		"close":
			connection.close("training is over")
		"error":
			connection.close(message.message)
		var type:
			sender.fail(
				'This addon does not know the message "%s".\nRun: gdrl addon install' % [type]
			)
	return false


func _act(fields: Array[PackedByteArray], only: Variant) -> void:
	_step += 1
	_first_episodes_unused = false
	var at := 0
	for index in _groups.size():
		var own := fields.slice(at, at + _groups[index].spaces.actions.size())
		at += own.size()
		if not _groups[index].act(own, only[index] if only else null):
			sender.fail("The trainer sent actions of the wrong size.")


func _reset(message: Dictionary) -> void:
	var new_seed: Variant = message.get("seed")
	_options = message.get("options", {})
	var self_resetting := _episodes.agents.filter(_resets_itself)
	if new_seed not in [null, _welcome.seed] or _options or self_resetting or message.has("origin"):
		_first_episodes_unused = false
	if not _first_episodes_unused:
		_episodes.params = _welcome.params.merged(_options, true)
		if message.has("origin"):
			_episodes.restore_origin(message.origin)
		elif new_seed != null:
			_episodes.reseed(new_seed)
		_episodes.seed_globals()
		sender.origin = _episodes.origin()
	for agent: _Agent in self_resetting:
		agent.state = _Agent.State.NEW
		agent.node.params = _episodes.params
		agent.node.needs_reset = true
		_pending_reset = message
	if _pending_reset.is_empty():
		_finish_reset(message)


func _is_placed_before(one: _Agent, other: _Agent) -> bool:
	return one.place < other.place


func _load(state: PackedByteArray) -> void:
	var extra: Variant = _Snapshots.restore(_episodes, state)
	if extra != null:
		for index in _groups.size():
			_groups[index].restore_pending_decisions(extra[0][index])
		_step = extra[1]
		_options = extra[2]
		_first_episodes_unused = false
	sender.send_state(null if extra == null else PackedByteArray())


func _resets_itself(agent: _Agent) -> bool:
	return agent.present and agent.legacy.enabled


func _finish_reset(message: Dictionary) -> void:
	var beginning: Array[_Agent] = []
	if not _first_episodes_unused:
		for group in _groups:
			group.forget_endings()
			group.members.sort_custom(_is_placed_before)
		# Also those who do not learn, since they are part of what the learners meet.
		for agent in _episodes.agents:
			agent.stats = {}
			agent.requested = false
			if agent not in _new_agents:
				beginning.append(agent)
		_episodes.epoch = _Agent.tick
	_first_episodes_unused = false
	_step = 0
	_begin_episodes(beginning)
	for agent in _episodes.agents:
		if agent.id in message.get("resting", []):
			agent.state = _Agent.State.RESTING
	_send_batches(_groups.map(func(_group: _PolicyGroup) -> Dictionary: return {}))


func _report_step() -> void:
	var batches := []
	var beginning: Array[_Agent] = []
	for group in _groups:
		var batch := {}
		beginning.append_array(group.close_step(_same_step, batch))
		batches.append(batch)
	if beginning or _new_agents:
		_begin_episodes(beginning)
	_send_batches(batches)


## Begins the episodes of [param beginning] and of any new agents, who then join their groups.
func _begin_episodes(beginning: Array[_Agent]) -> void:
	var newcomers := _new_agents
	_new_agents = []
	beginning.append_array(newcomers)
	_episodes.begin(beginning)
	for agent in newcomers:
		var group := _group_for(agent) if agent.present else null
		if group != null:
			group.add(agent)
			sender.joined.append([agent.id, _groups.find(group), agent.path, agent.node.team])


func _group_for(agent: _Agent) -> _PolicyGroup:
	var spaces := _Spaces.new(agent.node)
	if spaces.error:
		_fail_for_agent(agent, spaces.error)
		return null
	for group in _groups:
		if group.policy_name != agent.node.policy_name:
			continue
		if _started and agent.overrides("get_action_mask") and not group.masked:
			_fail_for_agent(
				agent, "masks its actions, and its policy's first agents did not.\nGive all a mask."
			)
		if group.spaces.matches(spaces):
			return group
		var problem := 'has %s,\nbut others with the policy_name "%s" have %s.\n'
		problem %= [spaces.summary(), group.policy_name, group.spaces.summary()]
		_fail_for_agent(
			agent, problem + "Agents that share a policy need the same keys, sizes and bounds."
		)
		return null
	if _started:
		_fail_for_agent(
			agent, "brings a new policy_name.\nEach policy needs an agent from the start."
		)
		return null
	_groups.append(_PolicyGroup.new(agent.node.policy_name, spaces))
	_groups[-1].failed.connect(_fail_for_agent)
	_groups[-1].demonstrates = _welcome.get("demonstrate", false)
	return _groups[-1]


func _send_batches(batches: Array) -> void:
	for index in _groups.size():
		if not _groups[index].observe(batches[index]):
			return
	sender.send_step(batches, _step)


func _fail_for_agent(agent: _Agent, problem: String) -> void:
	sender.fail("Agent %s %s" % [agent.path, problem.format({"step": _step})])
