extends RefCounted
## Plays the learning agents in lock-step with a trainer.

const Agent := preload("../core/agent.gd")
const Connection := preload("connection.gd")
const Episodes := preload("../core/episodes.gd")
const Layout := preload("layout.gd")
const Outbox := preload("outbox.gd")
const Pace := preload("../core/pace.gd")
const Snapshots := preload("../core/snapshots.gd")
const Spaces := preload("../core/spaces.gd")
const Team := preload("team.gd")

## One tick to see needs_reset, and one for physics to follow what that has moved.
const SELF_RESET_TICKS := 2

var connection: Connection
## The scene's value, unless the trainer overrides it.
var action_repeat := 1
var outbox: Outbox

var _welcome: Dictionary
var _same_step: bool
var _episodes: Episodes
var _pace: Pace
var _teams: Array[Team] = []
var _arrivals: Array[Agent] = []
var _started := false
var _next_decision := 0
var _step := 0
## True until the first episodes have been acted in or replaced.
var _untouched := true
## A reset message that waits for games which reset themselves.
var _postponed := {}
var _options := {}
var _act_layout: Layout


func _init(link: Connection, welcome: Dictionary, episodes: Episodes, pace: Pace) -> void:
	connection = link
	connection.spin_usec = welcome.get("spin_usec", 0)
	_welcome = welcome
	_same_step = welcome.autoreset == "same_step"
	_episodes = episodes
	_pace = pace
	outbox = Outbox.new(link)


func add(agent: Agent) -> void:
	agent.keeps_stats = true
	_arrivals.append(agent)


func remove(agent: Agent) -> void:
	_arrivals.erase(agent)
	for team in _teams:
		if agent in team.members:
			team.remove(agent)
			outbox.left.append(agent.id)


## Call as each tick begins. At a decision, game time stands still in here.
func advance() -> void:
	if Agent.tick < _next_decision:
		for team in _teams:
			team.close_tick()
		return
	if _postponed:
		_finish_reset(_postponed)
		_postponed = {}
	elif _started:
		_report_step()
	else:
		_start()
	while connection.is_open() and not _obey(_pace.wait_for(connection)):
		pass
	_next_decision = Agent.tick + (SELF_RESET_TICKS if _postponed else action_repeat)


## Spaces are read in the first episode, since get_obs() may need what on_episode_begin() sets up.
func _start() -> void:
	if _welcome.get("action_repeat") != null:
		action_repeat = _welcome.action_repeat
	if _arrivals.is_empty():
		outbox.fail(
			"The scene has a Sync node but no agents.\nAdd an AIController2D or AIController3D."
		)
		return
	_episodes.reseed(_welcome.seed)
	_episodes.seed_globals()
	outbox.origin = _episodes.origin()
	_admit([])
	_started = true
	var policies := []
	for team in _teams:
		var traits := {
			"name": team.policy_name, "masked": team.masked, "on_request": team.on_request
		}
		policies.append(team.spaces.describe().merged(traits))
	var spec := {
		"type": "spec",
		"tick_rate": _pace.tick_rate(),
		"action_repeat": action_repeat,
		"autoreset": _welcome.autoreset,
		"policies": policies,
	}
	outbox.send_spec(spec)


## Returns true once time is to move on.
func _obey(body: PackedByteArray) -> bool:
	if not body:
		return false
	var fields := _act_layout.extract(body) if _act_layout else ([] as Array[PackedByteArray])
	if fields:
		_act(fields, null)
		return true
	var message := connection.decode(body)
	if message.has("params"):
		_welcome.params = message.params
		_episodes.params = _welcome.params.merged(_options, true)
		_untouched = false
	match message.get("type"):
		"act":
			for team_fields: Array in message.actions:
				fields.append_array(team_fields)
			_act_layout = (
				null if message.has("ids") or message.has("params") else connection.layout_of(body)
			)
			_act(fields, message.get("ids"))
			return true
		"reset":
			_reset(message)
			return not _postponed.is_empty()
		"save":
			var asked := _teams.map(func(team: Team) -> Array: return team.asked())
			outbox.send_state(Snapshots.save(_episodes, [asked, _step, _options]))
		"load":
			_load(message.state)
		"close":
			connection.close("training is over")
		"error":
			connection.close(message.message)
		var type:
			outbox.fail(
				'This addon does not know the message "%s".\nRun: gdrl addon install' % [type]
			)
	return false


func _act(fields: Array[PackedByteArray], only: Variant) -> void:
	_step += 1
	_untouched = false
	var at := 0
	for index in _teams.size():
		var own := fields.slice(at, at + _teams[index].spaces.actions.size())
		at += own.size()
		if not _teams[index].act(own, only[index] if only else null):
			outbox.fail("The trainer sent actions of the wrong size.")


func _reset(message: Dictionary) -> void:
	var new_seed: Variant = message.get("seed")
	_options = message.get("options", {})
	var by_themselves := _episodes.agents.filter(_resets_itself)
	if new_seed not in [null, _welcome.seed] or _options or by_themselves or message.has("origin"):
		_untouched = false
	if not _untouched:
		_episodes.params = _welcome.params.merged(_options, true)
		if message.has("origin"):
			_episodes.return_to(message.origin)
		elif new_seed != null:
			_episodes.reseed(new_seed)
		_episodes.seed_globals()
		outbox.origin = _episodes.origin()
	for agent: Agent in by_themselves:
		agent.state = Agent.State.NEW
		agent.node.params = _episodes.params
		agent.node.needs_reset = true
		_postponed = message
	if _postponed.is_empty():
		_finish_reset(message)


func _is_placed_before(one: Agent, other: Agent) -> bool:
	return one.place < other.place


func _load(state: PackedByteArray) -> void:
	var extra: Variant = Snapshots.restore(_episodes, state)
	if extra != null:
		for index in _teams.size():
			_teams[index].ask_again(extra[0][index])
		_step = extra[1]
		_options = extra[2]
		_untouched = false
	outbox.send_state(null if extra == null else PackedByteArray())


func _resets_itself(agent: Agent) -> bool:
	return agent.present and agent.old_ways.apply


func _finish_reset(message: Dictionary) -> void:
	var beginning: Array[Agent] = []
	if not _untouched:
		for team in _teams:
			team.forget_endings()
			team.members.sort_custom(_is_placed_before)
		# Also those who do not learn, since they are part of what the learners meet.
		for agent in _episodes.agents:
			agent.stats = {}
			agent.requested = false
			if agent not in _arrivals:
				beginning.append(agent)
		_episodes.epoch = Agent.tick
	_untouched = false
	_step = 0
	_admit(beginning)
	for agent in _episodes.agents:
		if agent.id in message.get("resting", []):
			agent.state = Agent.State.RESTING
	_send_batches(_teams.map(func(_team: Team) -> Dictionary: return {}))


func _report_step() -> void:
	var batches := []
	var beginning: Array[Agent] = []
	for team in _teams:
		var batch := {}
		beginning.append_array(team.close_step(_same_step, batch))
		batches.append(batch)
	if beginning or _arrivals:
		_admit(beginning)
	_send_batches(batches)


## Begins the episodes of [param beginning] and of any newcomers, who then join their teams.
func _admit(beginning: Array[Agent]) -> void:
	var newcomers := _arrivals
	_arrivals = []
	beginning.append_array(newcomers)
	_episodes.begin(beginning)
	for agent in newcomers:
		var team := _team_for(agent) if agent.present else null
		if team != null:
			team.add(agent)
			outbox.joined.append([agent.id, _teams.find(team), agent.path, agent.node.team])


func _team_for(agent: Agent) -> Team:
	var spaces := Spaces.new(agent.node)
	if spaces.error:
		_blame(agent, spaces.error)
		return null
	for team in _teams:
		if team.policy_name != agent.node.policy_name:
			continue
		if _started and agent.overrides("get_action_mask") and not team.masked:
			_blame(
				agent, "masks its actions, and its policy's first agents did not.\nGive all a mask."
			)
		if team.spaces.matches(spaces):
			return team
		var problem := 'has %s,\nbut others with the policy_name "%s" have %s.\n'
		problem %= [spaces.summary(), team.policy_name, team.spaces.summary()]
		_blame(agent, problem + "Agents that share a policy need the same keys, sizes and bounds.")
		return null
	if _started:
		_blame(agent, "brings a new policy_name.\nEach policy needs an agent from the start.")
		return null
	_teams.append(Team.new(agent.node.policy_name, spaces))
	_teams[-1].failed.connect(_blame)
	_teams[-1].demonstrates = _welcome.get("demonstrate", false)
	return _teams[-1]


func _send_batches(batches: Array) -> void:
	for index in _teams.size():
		if not _teams[index].observe(batches[index]):
			return
	outbox.send_step(batches, _step)


func _blame(agent: Agent, problem: String) -> void:
	outbox.fail("Agent %s %s" % [agent.path, problem.format({"step": _step})])
