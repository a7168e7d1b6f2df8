extends RefCounted
## Keeps one arena in a physics world of its own, and rebuilds both for each episode. Only a new
## world forgets its earlier contacts.

const _Agent := preload("agent.gd")
const _OnScreen := preload("../headless/on_screen.gd")

var _scene: PackedScene
var _holder: Node
var _is_shown: bool
var _viewport: SubViewport
var _agents: Array[_Agent] = []


func _init(scene: PackedScene, holder: Node, is_shown: bool) -> void:
	_scene = scene
	_holder = holder
	_is_shown = is_shown
	_build()


## Rebuilds the arena if all of its agents begin together. The new controllers carry on as the same
## agents.
func rebuild_for(beginning: Array[_Agent]) -> void:
	if _agents.all(func(agent: _Agent) -> bool: return agent in beginning or not agent.present):
		_build()


func _build() -> void:
	var arena := _scene.instantiate()
	if _viewport != null:
		_hand_over(_viewport.get_child(0), arena)
	_viewport = SubViewport.new()
	_viewport.name = "World"
	_viewport.own_world_3d = true
	if not _is_shown:
		_viewport.size = Vector2i(2, 2)
		_viewport.size_2d_override = _holder.get_viewport().get_visible_rect().size
		_viewport.set_meta(_OnScreen.AS_IF_DRAWN, true)
		_viewport.render_target_update_mode = SubViewport.UPDATE_DISABLED
	_viewport.add_child(arena)
	_holder.add_child(_viewport)
	_agents = []
	for node in _viewport.find_children("*", "", true, false):
		if node.get("_gdrl") is _Agent:
			_agents.append(node._gdrl)
			node._gdrl.live_in(self)


func _hand_over(old: Node, arena: Node) -> void:
	var replacements := {}
	for agent in _agents:
		if agent.present:
			replacements[agent] = arena.get_node_or_null(old.get_path_to(agent.node))
	_holder.remove_child(_viewport)
	_viewport.queue_free()
	for agent: _Agent in replacements:
		if replacements[agent] != null:
			agent.move_to(replacements[agent])
