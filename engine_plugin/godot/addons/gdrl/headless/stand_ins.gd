extends RefCounted
## Does the work of the renderer and of the audio thread, for a game that nobody sees or hears.

const _AudioClock := preload("audio_clock.gd")
const _OnScreen := preload("on_screen.gd")

## Null while the engine draws every tick, and so notifies by itself.
var on_screen: _OnScreen
## Null while sounds play for someone to hear.
var audio: _AudioClock

var _tree: SceneTree
var _frame_began: Signal


func _init(tree: SceneTree, frame_began: Signal) -> void:
	_tree = tree
	_frame_began = frame_began
	if DisplayServer.get_name() == "headless":
		start(true)


func start(for_drawing: bool) -> void:
	if audio == null:
		audio = _AudioClock.new()
		_tree.node_added.connect(_track)
		_frame_began.connect(_on_frame_began)
	if for_drawing and on_screen == null:
		on_screen = _OnScreen.new(_tree.root)
	for node in _tree.root.find_children("*", "", true, false):
		if node.is_inside_tree():
			_track(node)


## Call this if the engine draws every tick from now on.
func hand_back_drawing() -> void:
	if on_screen != null:
		on_screen.hand_back()
		on_screen = null


func _on_frame_began() -> void:
	if audio.has_players:
		audio.advance(_tree.root.get_physics_process_delta_time())
	if on_screen != null and on_screen.has_work():
		# A deferred call from a timer is the last thing that runs before a frame would be drawn.
		_tree.create_timer(0.0).timeout.connect(on_screen.update, CONNECT_DEFERRED)


func _track(node: Node) -> void:
	if node is AudioStreamPlayer or node is AudioStreamPlayer2D or node is AudioStreamPlayer3D:
		audio.add(node)
	elif on_screen == null:
		return
	elif node is VisibleOnScreenNotifier2D or node is VisibleOnScreenNotifier3D:
		on_screen.add(node)
	elif node is SubViewport:
		on_screen.add_viewport(node)
