extends RefCounted
## Holds the agents that a trainer plays, in a group for each policy, as they join and leave.

const _Agent := preload("../runtime/agent.gd")
const _ControllerCalls := preload("../common/controller_calls.gd")
const _Episodes := preload("../runtime/episodes.gd")
const _MessageSender := preload("message_sender.gd")
const _PolicyGroup := preload("policy_group.gd")
const _PropertyStats := preload("property_stats.gd")
const _Replacements := preload("replacements.gd")
const _Roster := preload("../runtime/roster.gd")
const _Settings := preload("../runtime/settings.gd")

var groups: Array[_PolicyGroup] = []
## Those who have not begun an episode yet, and so are in no group.
var newcomers: Array[_Agent] = []
## Steps since the last reset, for messages.
var step := 0
var demonstrate: bool
## The trainer needs the same agents throughout, so one that replaces another gets its id.
var have_fixed_ids: bool

var _episodes: _Episodes
var _sender: _MessageSender
## By team. The last holds for all later teams.
var _reaction_delays: Array
## Null unless the trainer has named any.
var _stats: _PropertyStats
var _replacements := _Replacements.new()
var _arena_name := RegEx.create_from_string(r"(?i)^(arena|env|environment)_?\d*$")
var _are_policies_known := false
var _is_reloading := false
## Newcomers begin, and vacancies are filled, only after the step that is being answered.
var _is_postponed := false


func _init(welcome: Dictionary, episodes: _Episodes, sender: _MessageSender) -> void:
	demonstrate = welcome.get("demonstrate", false)
	have_fixed_ids = welcome.get("fixed_agents", false)
	_reaction_delays = [] if demonstrate else welcome.get("reaction_delays", [])
	_episodes = episodes
	_sender = sender
	if welcome.get("stats"):
		_stats = _PropertyStats.new(welcome.stats)
		Engine.get_main_loop().process_frame.connect(_stats.read)


func add(agent: _Agent) -> void:
	agent.start_learning()
	if _stats != null and not agent.ended.is_connected(_stats.record_for):
		agent.ended.connect(_stats.record_for)
	if _reaction_delays:
		agent.actuator.set_delay(
			_reaction_delays[mini(agent.node.team, _reaction_delays.size() - 1)]
		)
	newcomers.append(agent)


func remove(leavers: Dictionary) -> void:
	for agent: _Agent in leavers if _stats != null else {}:
		if agent.is_earning() and not agent.is_done():
			_stats.record_for(agent)
	newcomers = newcomers.filter(func(agent: _Agent) -> bool: return not leavers.has(agent))
	for group in groups:
		_replacements.vacate(group.remove(leavers))


## Returns the decisions that wait for an action, and the number of the step.
func save() -> Array:
	return [groups.map(func(group: _PolicyGroup) -> Array: return group.pending_decisions()), step]


func restore(pending_decisions: Array, saved_step: int) -> void:
	for index in groups.size():
		groups[index].restore_pending_decisions(pending_decisions[index])
	step = saved_step


func all() -> Array[_Agent]:
	var members: Array[_Agent] = []
	for group in groups:
		members.append_array(group.members)
	return members


func is_anyone_there() -> bool:
	for group in groups:
		if group.members:
			return true
	return not newcomers.is_empty()


func are_all_paused() -> bool:
	var members := all()
	var is_paused := func(agent: _Agent) -> bool: return agent.is_paused()
	return newcomers.is_empty() and not members.is_empty() and members.all(is_paused)


func have_changed() -> bool:
	return not (newcomers.is_empty() and _replacements.vacancies.is_empty())


## Whether the answer has to wait, since all have left and their ids are to be handed on.
func await_replacement() -> bool:
	if _replacements.vacancies.is_empty() or _is_postponed:
		return false
	return (have_fixed_ids or _is_reloading) and not is_anyone_there()


func keep_ids_over_reload() -> void:
	_is_reloading = true
	_is_postponed = false


## Whether it is time for Sync.reload_on_reset. An agent that is freed leaves the others playing,
## if the trainer can do without it.
func is_round_over() -> bool:
	var members := all()
	if members.is_empty() or (have_fixed_ids and _replacements.vacancies):
		return true
	return members.any(func(agent: _Agent) -> bool: return agent.is_done())


func truncate_all() -> void:
	for agent in all():
		agent.end(true)


func describe_policies() -> Array:
	var policies := []
	for group in groups:
		var traits := {
			"name": group.policy_name, "masked": group.masked, "on_request": group.on_request
		}
		policies.append(group.spaces.describe().merged(traits))
	_are_policies_known = true
	return policies


func empty_batches() -> Array:
	var batches := []
	for _group in groups:
		batches.append({})
	return batches


func poll_persons() -> void:
	for group in groups:
		group.poll_persons()


## Applies the trainer's actions, or returns false if their sizes are wrong.
func act(fields: Array[PackedByteArray], only: Variant) -> bool:
	step += 1
	var at := 0
	for index in groups.size():
		var own := fields.slice(at, at + groups[index].spaces.actions.size())
		at += own.size()
		if not groups[index].act(own, only[index] if only else null):
			return false
	return true


## Collects all rewards at the end of a step. Returns the agents that are waiting for an episode.
func collect_rewards() -> Array[_Agent]:
	var waiting: Array[_Agent] = []
	for group in groups:
		waiting.append_array(group.collect_rewards())
	return waiting


## Adds the step's endings to [param batches]. Returns the agents whose next episode begins now.
func report_endings(same_step: bool, batches: Array, before_reload: bool) -> Array[_Agent]:
	var beginning: Array[_Agent] = []
	_is_postponed = before_reload
	for index in groups.size():
		# Under next-step autoreset, an id cannot end one episode and begin another in one step.
		if have_fixed_ids and not same_step and not groups[index].endings.agents.all(_is_here):
			_is_postponed = true
		beginning.append_array(groups[index].report_endings(batches[index]))
	return beginning if same_step else ([] as Array[_Agent])


## Call this as a reset begins, which waits for any agent that has yet to be replaced.
func stop_postponing() -> void:
	_is_postponed = false


func forget_episodes() -> void:
	step = 0
	for group in groups:
		group.forget_episodes()


## Begins the episodes of [param beginning] and of any newcomers, who then join their groups.
func begin_episodes(beginning: Array[_Agent]) -> void:
	var arriving: Array[_Agent] = []
	var successors: Array[_Agent] = []
	if not _is_postponed:
		arriving = newcomers
		newcomers = []
		successors = _settle_vacancies(arriving)
	var is_successor := {}
	for agent in successors:
		is_successor[agent] = true
	_episodes.begin(beginning.filter(_is_here) + arriving)
	for agent in arriving:
		var group := _group_for(agent) if agent.present else null
		if group != null:
			_replacements.note_role(agent)
			group.add(agent)
			if not is_successor.has(agent):
				var policy := groups.find(group)
				var team_node := str(agent.group.get_path()) if agent.group != null else ""
				_sender.note_joined(
					[agent.id, policy, agent.path, agent.node.team, _arena_of(agent), team_node]
				)
	for group in groups if successors else []:
		group.sort_by_id()


## Adds the decisions to [param batches]. False if an observation is at fault.
func observe(batches: Array) -> bool:
	for group in groups:
		group.start_observing()
	for index in groups.size():
		if not groups[index].observe(batches[index]):
			return false
	for index in groups.size():
		groups[index].stop_observing(batches[index])
	return true


## If episodes have ended while the agents observed, takes the decisions back, so that those endings
## count for this step. An episode that has not had a decision yet is left for the next step.
func withdraw_after_endings(batches: Array) -> bool:
	var has_endings := false
	for group in groups:
		has_endings = has_endings or not group.endings.agents.is_empty()
	if not has_endings:
		return false
	for index in groups.size():
		for agent: _Agent in groups[index].beginners_in(batches[index]):
			if agent.is_done() or _Settings.reloads_on_reset:
				return false
	for index in groups.size():
		groups[index].withdraw(batches[index])
	return true


func _settle_vacancies(arriving: Array[_Agent]) -> Array[_Agent]:
	var successors: Array[_Agent] = []
	# The trainer must hear of a leaver's ending first.
	var unreported: Array[_Agent] = []
	for group in groups:
		unreported.append_array(group.endings.agents)
	if have_fixed_ids or _is_reloading:
		successors = _replacements.fill(arriving, unreported)
	_sender.note_left(_replacements.release(unreported))
	_is_reloading = false
	return successors


func _group_for(agent: _Agent) -> _PolicyGroup:
	var spaces := agent.read_spaces()
	if spaces.error:
		_fail_for_agent(agent, spaces.error)
		return null
	for group in groups:
		if group.policy_name != agent.node.policy_name:
			continue
		var masks := _ControllerCalls.overrides(agent.node, "get_action_mask")
		if _are_policies_known and masks and not group.masked:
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
	if _are_policies_known:
		_fail_for_agent(
			agent, "brings a new policy_name.\nEach policy needs an agent from the start."
		)
		return null
	groups.append(_PolicyGroup.new(agent.node.policy_name, spaces, demonstrate, have_fixed_ids))
	groups[-1].failed.connect(_fail_for_agent)
	return groups[-1]


## Returns the path of the copy that an Arenas node made, or else of a node that is named like one.
func _arena_of(agent: _Agent) -> String:
	var arena: Node
	var node: Node = agent.node
	while node != null and (arena == null or not arena.has_meta(_Roster.ARENA)):
		if node.has_meta(_Roster.ARENA) or (arena == null and _arena_name.search(node.name)):
			arena = node
		node = node.get_parent()
	return str(arena.get_path()).trim_prefix("/root/") if arena != null else ""


func _is_here(agent: _Agent) -> bool:
	return agent.state != _Agent.State.GONE


func _fail_for_agent(agent: _Agent, problem: String) -> void:
	_sender.fail("Agent %s %s" % [agent.path, problem.format({"step": step})])
