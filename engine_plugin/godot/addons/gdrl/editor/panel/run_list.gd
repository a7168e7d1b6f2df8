@tool
extends VBoxContainer
## Lists the project's runs, with a button for each thing that can be done with one.

## Each run is an entry of the `result` of `gdrl runs`.
signal selected(run: Dictionary)
## [param action] is a key of [member buttons].
signal asked(action: String, run: Dictionary)

const _LineChart := preload("../../inspector/line_chart.gd")
const _Widgets := preload("widgets.gd")

const ACTIONS := {
	"resume": ["Resume", "Play", "Trains on. A complete run trains for as long again."],
	"watch": ["Watch", "GuiVisibilityVisible", "Shows the policy at play. F3 inspects it there."],
	"check": ["Check", "StatusSuccess", "Looks for faults in this run's scene."],
	"use": ["Use This Policy", "Load", "Exports it into the project, and has it play the scene."],
}

var buttons := {}
var runs: Array = []
## Whether training or a check is under way.
var is_busy := false:
	set(value):
		is_busy = value
		_update_buttons()

var _tree := Tree.new()


func _init() -> void:
	_tree.columns = 3
	_tree.hide_root = true
	_tree.hide_folding = true
	_tree.column_titles_visible = true
	_tree.select_mode = Tree.SELECT_ROW
	_tree.scroll_horizontal_enabled = false
	_tree.custom_minimum_size.y = _Widgets.scaled(110)
	_tree.size_flags_vertical = SIZE_EXPAND_FILL
	for column in 3:
		_tree.set_column_title(column, ["Run", "Steps", "Return"][column])
		_tree.set_column_expand(column, column == 0)
		_tree.set_column_custom_minimum_width(column, int(_Widgets.scaled(56)))
	_tree.set_column_clip_content(0, true)
	_tree.item_selected.connect(_on_selected)
	var row := HFlowContainer.new()
	for action: String in ACTIONS:
		var words: Array = ACTIONS[action]
		buttons[action] = _Widgets.button(words[0], words[1], words[2], _ask.bind(action))
		row.add_child(buttons[action])
	size_flags_vertical = SIZE_EXPAND_FILL
	_Widgets.fill(self, [_tree, row])
	_update_buttons()


## Selects the run in the folder [param wanted], or else keeps the selection, or takes the latest.
func show_runs(listed: Array, wanted: String) -> void:
	wanted = wanted if wanted else current().get("run", "")
	runs = listed
	_tree.clear()
	var root := _tree.create_item()
	for run: Dictionary in runs:
		var item := root.create_child()
		item.set_text(0, run.run.get_file())
		item.set_tooltip_text(0, run.run)
		item.set_text(1, _LineChart.short(run.step))
		if run.shipped_return != null:
			item.set_text(2, _LineChart.short(run.shipped_return))
			item.set_tooltip_text(2, "The return of the bot as it ships.")
		elif run.episode_return != null:
			item.set_text(2, "(%s)" % _LineChart.short(run.episode_return))
			item.set_tooltip_text(2, "The return in training. The bot may score more, or less.")
		for column: int in [1, 2]:
			item.set_text_alignment(column, HORIZONTAL_ALIGNMENT_RIGHT)
	var is_wanted := func(run: Dictionary) -> bool:
		return run.run.simplify_path() == wanted.simplify_path()
	if runs:
		root.get_child(maxi(0, runs.find_custom(is_wanted))).select(0)
	_update_buttons()


func current() -> Dictionary:
	return runs[_tree.get_selected().get_index()] if _tree.get_selected() != null else {}


func _on_selected() -> void:
	_update_buttons()
	selected.emit(current())


func _ask(action: String) -> void:
	asked.emit(action, current())


func _update_buttons() -> void:
	for action: String in buttons:
		var needs_turn := action in ["resume", "check"]
		buttons[action].disabled = current().is_empty() or (is_busy and needs_turn)
