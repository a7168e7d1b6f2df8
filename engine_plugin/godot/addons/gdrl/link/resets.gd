extends RefCounted
## Carries out a trainer's reset, and keeps the params that it has set.

enum Stage {
	NONE,
	ASKED,  ## The scene may be reloading.
	SEEDED,  ## The new episodes begin once the game is ready.
}

const _Agent := preload("../runtime/agent.gd")
const _Clock := preload("../runtime/clock.gd")
const _Episodes := preload("../runtime/episodes.gd")
const _GameState := preload("game_state.gd")
const _Learners := preload("learners.gd")
const _MessageSender := preload("message_sender.gd")
const _Scenes := preload("../runtime/scenes.gd")
const _Settings := preload("../runtime/settings.gd")

const NEVER_READ := (
	"The game does not read needs_reset, so a reset finds %s in the middle of play.\n"
	+ "Turn on Sync.reload_on_reset, or put the game back in on_episode_begin()."
)

var stage := Stage.NONE
## The params of the last reset, which are laid over those of the run.
var options := {}

var _episodes: _Episodes
var _scenes: _Scenes
var _learners: _Learners
var _sender: _MessageSender
var _first_seed: int
var _params: Dictionary
var _message := {}
var _reloads := false
## True until the first episodes have been acted in or replaced. A reset can use them until then.
var _are_episodes_unused := true
## Whether the game has itself replaced a scene that had agents.
var _was_scene_replaced := false
var _has_warned := false


func _init(
	welcome: Dictionary,
	episodes: _Episodes,
	scenes: _Scenes,
	learners: _Learners,
	sender: _MessageSender
) -> void:
	_first_seed = welcome.seed
	_params = welcome.params
	_episodes = episodes
	_scenes = scenes
	_learners = learners
	_sender = sender
	scenes.replacing.connect(_on_scene_replaced)


func use_episodes() -> void:
	_are_episodes_unused = false


func set_params(params: Dictionary) -> void:
	_params = params
	_episodes.set_params(_params.merged(options, true))
	use_episodes()


func restore(saved_options: Dictionary) -> void:
	options = saved_options
	use_episodes()


## Takes a reset message. Returns whether the scene has to be loaded anew for it.
func begin(message: Dictionary, has_game_quit: bool) -> bool:
	stage = Stage.ASKED
	_message = message
	options = message.get("options", {})
	_learners.stop_postponing()
	var is_new_seed: bool = message.get("seed") not in [null, _first_seed] or message.has("origin")
	_reloads = _Settings.reloads_on_reset or has_game_quit or _needs_seeded_scene(is_new_seed)
	if is_new_seed or options or _reloads or _episodes.agents.any(_resets_itself):
		use_episodes()
	return _reloads


## Returns false if the first episodes serve as they are.
func seed_episodes() -> bool:
	stage = Stage.SEEDED
	if _are_episodes_unused:
		return false
	_episodes.set_params(_params.merged(options, true))
	if _message.has("origin"):
		_episodes.restore_origin(_message.origin)
	elif _message.get("seed") != null:
		_episodes.reseed(_message.seed)
	_episodes.seed_globals()
	_sender.note_origin(_episodes.origin())
	for agent in _episodes.agents:
		agent.actuator.release()
	return true


## Has a game that resets itself do so. Returns false for any other.
func ask_game() -> bool:
	var agents := _episodes.agents.filter(_resets_itself)
	for agent: _Agent in agents:
		agent.ask_game_to_reset(_episodes.with_defaults(_episodes.params))
	return not agents.is_empty()


func finish() -> void:
	var beginning: Array[_Agent] = []
	_warn_if_ignored()
	if not _are_episodes_unused:
		_learners.forget_episodes()
		# Also those who do not learn, since they are part of what the learners meet.
		for agent in _episodes.agents:
			agent.rewards.take_stats()
			agent.set_requested(false)
			# After a reload, those who do not learn have begun by themselves.
			if agent not in _learners.newcomers and (agent.learns or not _reloads):
				beginning.append(agent)
		_episodes.clock.restart(_Clock.tick)
	use_episodes()
	_learners.begin_episodes(beginning)
	for agent in _episodes.agents:
		if agent.id in _message.get("resting", []):
			agent.rest()
	stage = Stage.NONE
	if OS.has_environment(_GameState.FILE_VARIABLE):
		_GameState.save()


## Whether only a new scene can give this reset its seed: the game has no reset code, and it either
## reloads itself or has not been played yet.
func _needs_seeded_scene(is_new_seed: bool) -> bool:
	if not _scenes.can_reload() or _episodes.agents.any(_has_reset_code):
		return false
	if _are_episodes_unused:
		return is_new_seed
	return _was_scene_replaced and (_message.get("seed") != null or _message.has("origin"))


func _has_reset_code(agent: _Agent) -> bool:
	return agent.legacy.enabled or not agent.legacy.possible


func _resets_itself(agent: _Agent) -> bool:
	return agent.present and agent.legacy.enabled


func _warn_if_ignored() -> void:
	for agent in _episodes.agents:
		if not _has_warned and agent.present and agent.legacy.is_reset_ignored():
			_has_warned = true
			_sender.warn(NEVER_READ % agent.path)


func _on_scene_replaced(_scene: Node) -> void:
	_was_scene_replaced = true
