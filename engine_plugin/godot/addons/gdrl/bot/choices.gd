extends RefCounted
## Ends a pause in which the game offers a choice, such as an upgrade, by taking the first.

const _Buttons := preload("buttons.gd")

## Seconds for the choices to appear, and then for the game to go on.
const PATIENCE := 0.6
const MOST_CLICKS := 5

## How many pauses a click has ended.
var count := 0

var _tree: SceneTree
var _leads_out := RegEx.create_from_string(
	(
		r"(?i)\b(again|back|exit|home|leave|load|menu|new game|options?$|quit|replay|reset"
		+ r"|restart|retry|save|settings|title)\b"
	)
)
var _seconds := 0.0
var _clicks := 0


func _init(tree: SceneTree) -> void:
	_tree = tree


func is_paused() -> bool:
	return _tree.is_paused() or Engine.get_time_scale() == 0.0


## Call this at each tick. Returns false once the game is paused for good.
func advance(seconds: float) -> bool:
	if not is_paused():
		count += mini(_clicks, 1)
		_seconds = 0.0
		_clicks = 0
		return true
	_seconds += seconds
	if _seconds < PATIENCE * (_clicks + 1):
		return true
	_clicks += 1
	for node in _tree.root.find_children("*", "Control", true, false):
		if _clicks <= MOST_CLICKS and _Buttons.takes_clicks(node) and _Buttons.is_offered(node):
			if _leads_out.search(_Buttons.caption_of(node)) == null:
				_Buttons.click.call_deferred(node)
				return true
	return false
