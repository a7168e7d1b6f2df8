extends RefCounted
## Reads what the game's interface shows, and clicks its buttons as a person could.

const _Buttons := preload("../../bot/buttons.gd")
const _NodePaths := preload("../../common/node_paths.gd")

const MOST_LABELS := 200
const MOST_TEXTS := 30
const LONGEST_TEXT := 40

static var _digits := RegEx.create_from_string(r"[-+]?\d[\d.,:]*")
## Nobody has said what such a button would reach.
static var _goes_online := RegEx.create_from_string(
	r"(?i)\b(connect|host|join|leaderboard|lobby|log ?in|multiplayer|online|sign ?in|upload)\b"
)

var _labels: Array[Control] = []
var _buttons: Array[Control] = []
var _shown := []


## Does nothing if it is not there, or if something else lies over it.
static func click(path: String) -> bool:
	var control := _NodePaths.node_at(path) as Control
	if control == null or not _Buttons.is_offered(control) or _is_covered(control):
		return false
	# A real click comes between two ticks. To end a pause within one would upset the physics.
	control.get_tree().process_frame.connect(_click_now.bind(weakref(control)), CONNECT_ONE_SHOT)
	return true


static func _click_now(button: WeakRef) -> void:
	if button.get_ref() != null and button.get_ref().is_inside_tree():
		_Buttons.click(button.get_ref())


static func _is_covered(control: Control) -> bool:
	var motion := InputEventMouseMotion.new()
	motion.position = control.get_global_transform_with_canvas() * (control.size / 2.0)
	motion.global_position = motion.position
	control.get_viewport().push_input(motion, true)
	var top := control.get_viewport().gui_get_hovered_control()
	if top == null or top == control or control.is_ancestor_of(top):
		return false
	# What is scrolled out of sight has its background under the mouse, which is drawn earlier.
	return not top.is_ancestor_of(control) and _is_drawn_after(top, control)


static func _is_drawn_after(one: Control, other: Control) -> bool:
	var layers := [one, other].map(
		func(own: Control) -> int:
			return own.get_canvas_layer_node().layer if own.get_canvas_layer_node() else 0
	)
	return one.is_greater_than(other) if layers[0] == layers[1] else layers[0] > layers[1]


func add(control: Control) -> void:
	var is_label := control is Label or control is RichTextLabel
	if is_label and _labels.size() < MOST_LABELS:
		_keep(control, _labels)
	elif control is BaseButton or _Buttons.takes_clicks(control):
		_keep(control, _buttons)


## Returns the path of one of the buttons that are offered, or "" if there is none.
func button_at(number: int) -> String:
	var is_safe := func(button: Control) -> bool:
		return _goes_online.search(_Buttons.caption_of(button)) == null
	var offered := _buttons.filter(_Buttons.is_offered).filter(_Buttons.takes_clicks).filter(
		is_safe
	)
	return _NodePaths.path_of(offered[number % offered.size()]) if offered else ""


## Adds the texts without their numbers, and the paths of the buttons, if they have changed.
func read(changes: Dictionary) -> void:
	var texts := []
	for label in _labels:
		if label.is_visible_in_tree():
			texts.append(label.text)
	var offered := _buttons.filter(_Buttons.is_offered) if _buttons else _buttons
	if _shown == [texts, offered]:
		return
	_shown = [texts, offered]
	var distinct := {}
	for text: String in texts + offered.map(_Buttons.caption_of):
		distinct[_digits.sub(text, "", true).strip_edges().left(LONGEST_TEXT)] = true
	distinct.erase("")
	distinct.sort()
	changes["@screen"] = distinct.keys().slice(0, MOST_TEXTS)
	changes["@buttons"] = offered.map(_NodePaths.path_of)


func _keep(control: Control, list: Array[Control]) -> void:
	list.append(control)
	control.tree_exiting.connect(_remove.bind(control), CONNECT_ONE_SHOT)


func _remove(control: Control) -> void:
	_labels.erase(control)
	_buttons.erase(control)
