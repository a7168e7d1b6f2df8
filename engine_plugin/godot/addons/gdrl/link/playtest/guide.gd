extends RefCounted
## Chooses moves with a trained policy: that of a described game, or of the game's own agents.

const _Agent := preload("../../runtime/agent.gd")
const _BotAgent := preload("../../bot/agent.gd")
const _InputActions := preload("../../input/input_actions.gd")
const _Masks := preload("../../spaces/masks.gd")
const _OwnAgents := preload("own_agents.gd")
const _Policy := preload("../../inference/policy.gd")
const _PolicyCache := preload("../../inference/policy_cache.gd")
const _PolicyFile := preload("../../inference/policy_file.gd")
const _Report := preload("../../common/report.gd")

var _tree: SceneTree
var _file: _PolicyFile
var _own: _OwnAgents
## It stays out of the tree, where it only observes.
var _bot: _BotAgent
## By agent: its policy and its memory.
var _players := {}


func _init(tree: SceneTree, path: String, own: _OwnAgents) -> void:
	_tree = tree
	_file = _PolicyCache.load_file(path)
	_own = own


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and is_instance_valid(_bot):
		_bot.free()


## Returns a move without its length.
func choose() -> Dictionary:
	if not _file.bot:
		return {"act": _own.all().map(_decide)}
	if _tree.current_scene == null:
		return {}
	if _bot == null:
		_bot = _BotAgent.new()
		_bot.describe(_file.bot, _tree)
		_bot._gdrl.actuator.read_input_actions(_bot.input_actions)
	var action := _decide(_bot._gdrl)
	_bot.set_action(action)
	return _bot._gdrl.actuator.inputs.as_move(action) if action else {}


func _decide(agent: _Agent) -> Dictionary:
	if not _players.has(agent):
		var own := _Policy.new(_file, _own.spaces_of(agent), false)
		_players[agent] = [own, own.empty_memory()]
	var policy: _Policy = _players[agent][0]
	if policy.error:
		_Report.fail("The policy cannot guide the search, since %s." % policy.error)
		return {}
	var masks := _Masks.new(policy.spaces.actions)
	policy.observed.clear()
	if not policy.observed.add(agent.node.get_obs(), agent.frame_history):
		return {}
	var allowed := masks.by_key() if masks.add(agent.mask()) else {}
	return policy.decide(policy.observed.columns, _players[agent][1], allowed)
