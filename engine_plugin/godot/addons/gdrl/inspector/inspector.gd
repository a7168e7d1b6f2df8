extends RefCounted
## Opens and closes the agent inspector, and keeps it on the chosen agent. Closed, it does nothing.

const _Agent := preload("../runtime/agent.gd")
const _Devices := preload("../sandbox/calls/devices.gd")
const _Session := preload("../runtime/session.gd")
const _Settings := preload("../runtime/settings.gd")
const _TrainerConnector := preload("../link/trainer_connector.gd")

const KEY := KEY_F3

## Null while it is closed. Its script is loaded only when it is first opened.
var overlay: CanvasLayer

var _session: _Session
## The probe.gd of the agent that it shows.
var _probe: RefCounted
var _path := ""
var _setting := false


func _init(session: _Session) -> void:
	_session = session
	session.tree.root.window_input.connect(_on_input)
	session.sync_changed.connect(_follow_setting.unbind(1))
	session.training_began.connect(_follow_setting)
	session.closing.connect(_Agent.watch.bind(null))


func set_open(is_open: bool) -> void:
	_Devices.pass_mouse(is_open)
	if is_open and overlay == null:
		overlay = _load("overlay.gd").new()
		overlay.stepped.connect(_step_by)
		_session.tree.root.add_child.call_deferred(overlay, false, Node.INTERNAL_MODE_BACK)
		_session.tick.episodes_ended.connect(_update)
	elif not is_open and overlay != null:
		_session.tick.episodes_ended.disconnect(_update)
		overlay.queue_free()
		overlay = null
		_probe = null
		_Agent.watch(null)


## Follows changes of Sync.show_inspector, and leaves the key's choice alone otherwise.
func _follow_setting() -> void:
	# Nobody sees a game that gdrl has launched, unless it is watched.
	var is_seen := _session.is_watched or not _TrainerConnector.is_launched()
	if is_seen and is_instance_valid(_session.sync) and _session.sync.show_inspector != _setting:
		_setting = not _setting
		set_open(_setting)


func _update() -> void:
	var agents := _present_agents()
	if _probe == null or _probe.agent not in agents:
		if agents.is_empty():
			return
		var same := agents.find_custom(func(agent: _Agent) -> bool: return agent.path == _path)
		_choose(agents[maxi(same, 0)])
	var agent: _Agent = _probe.agent
	var player := "gdrl" if agent.learns else "a policy"
	if agent in _session.players.person.agents:
		player = "you"
		_probe.watch_person(_Settings.action_repeat)
	elif agent.state == _Agent.State.ENDING and _Settings.reloads_on_reset and not agent.learns:
		# The scene is about to go, and its policy would not collect this.
		agent.rewards.discard()
	_probe.settle()
	overlay.show_agent(agents.find(agent), agents.size(), player)


func _present_agents() -> Array[_Agent]:
	return _session.episodes.agents.filter(func(agent: _Agent) -> bool: return agent.present)


## An agent that replaces the chosen one, as after a reload, keeps its probe and so its history.
func _choose(agent: _Agent) -> void:
	if _probe != null and agent.path == _path:
		_probe.follow(agent)
	else:
		_probe = _load("probe.gd").new(agent)
		overlay.follow(_probe)
	_path = agent.path


func _step_by(places: int) -> void:
	var agents := _present_agents()
	if _probe != null and agents.size() > 1:
		_choose(agents[posmod(agents.find(_probe.agent) + places, agents.size())])


func _on_input(event: InputEvent) -> void:
	if event is InputEventKey and event.pressed and not event.echo and event.keycode == KEY:
		if event.shift_pressed and overlay != null:
			_step_by(1)
		else:
			set_open(overlay == null)


func _load(file: String) -> GDScript:
	return load(get_script().resource_path.get_base_dir().path_join(file))
