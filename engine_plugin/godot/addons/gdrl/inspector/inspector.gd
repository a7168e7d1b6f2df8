extends RefCounted
## Opens and closes the agent inspector, and keeps it on the chosen agent. Closed, it does nothing.

const _Agent := preload("../core/agent.gd")
const _AgentRouter := preload("../core/agent_router.gd")
const _Episodes := preload("../core/episodes.gd")

const KEY := KEY_F3

## Null while it is closed. Its script is loaded only when it is first opened.
var overlay: CanvasLayer

var _tree: SceneTree
var _episodes: _Episodes
var _path := ""
var _setting := false


func _init(tree: SceneTree, episodes: _Episodes) -> void:
	_tree = tree
	_episodes = episodes
	if OS.is_debug_build():
		tree.root.window_input.connect(_on_input)


## Follows changes of Sync.show_inspector, and leaves the key's choice alone otherwise.
func follow_setting(is_wanted: bool) -> void:
	if is_wanted != _setting:
		_setting = is_wanted
		set_open(is_wanted)


func set_open(is_open: bool) -> void:
	if is_open and overlay == null and OS.is_debug_build():
		overlay = _load("overlay.gd").new()
		overlay.stepped.connect(_step_by)
		_tree.root.add_child.call_deferred(overlay, false, Node.INTERNAL_MODE_BACK)
	elif not is_open and overlay != null:
		overlay.queue_free()
		overlay = null
		_Agent.probe = null


## Call this at each tick while it is open, before any episode begins.
func on_tick(router: _AgentRouter) -> void:
	var agents := _present_agents()
	if _Agent.probe == null or _Agent.probe.agent not in agents:
		if agents.is_empty():
			return
		var same := agents.find_custom(func(agent: _Agent) -> bool: return agent.path == _path)
		_choose(agents[maxi(same, 0)])
	var agent: _Agent = _Agent.probe.agent
	var player := "gdrl" if agent.keeps_stats else "a policy"
	if router.is_played_by_person(agent):
		player = "you"
		_Agent.probe.watch_person(router.action_repeat)
	elif agent.state == _Agent.State.ENDING and _Agent.reloads_on_reset and not agent.keeps_stats:
		# The scene is about to go, and its policy would not collect this.
		agent.discard_reward()
	_Agent.probe.settle()
	overlay.show_agent(agents.find(agent), agents.size(), player)


func _present_agents() -> Array[_Agent]:
	return _episodes.agents.filter(func(agent: _Agent) -> bool: return agent.present)


## An agent that replaces the chosen one, as after a reload, keeps its probe and so its history.
func _choose(agent: _Agent) -> void:
	if _Agent.probe != null and agent.path == _path:
		_Agent.probe.agent = agent
		_Agent.probe.spaces = null
	else:
		_Agent.probe = _load("probe.gd").new(agent)
		overlay.follow(_Agent.probe)
	_path = agent.path


func _step_by(places: int) -> void:
	var agents := _present_agents()
	if _Agent.probe != null and agents.size() > 1:
		_choose(agents[posmod(agents.find(_Agent.probe.agent) + places, agents.size())])


func _on_input(event: InputEvent) -> void:
	if event is InputEventKey and event.pressed and not event.echo and event.keycode == KEY:
		if event.shift_pressed and overlay != null:
			_step_by(1)
		else:
			set_open(overlay == null)


func _load(file: String) -> GDScript:
	return load(get_script().resource_path.get_base_dir().path_join(file))
