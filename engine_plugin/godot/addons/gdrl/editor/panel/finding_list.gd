@tool
extends VBoxContainer
## Lists what a playtest has found. A click opens the script's line, and a button plays the replay.

## Each finding is an entry of the `findings` of `gdrl playtest --json`.
signal replay_asked(finding: Dictionary)

const _MessageLog := preload("message_log.gd")
const _Widgets := preload("widgets.gd")

const RESULT := "result.json"

var findings: Array = []
var tree := Tree.new()

var _report := ""
var _report_button := _Widgets.button(
	"Open Report", "ExternalLink", "Shows the findings and the maps in your browser.", _open_report
)


func _init() -> void:
	tree.hide_root = true
	tree.hide_folding = true
	tree.allow_reselect = true
	tree.scroll_horizontal_enabled = false
	tree.custom_minimum_size.y = _Widgets.scaled(130)
	tree.set_column_clip_content(0, true)
	tree.item_mouse_selected.connect(_open_selected.unbind(2))
	tree.item_activated.connect(func() -> void: _play(tree.get_selected()))
	tree.button_clicked.connect(_play.unbind(3))
	theme_changed.connect(_rewrite)
	_Widgets.fill(self, [_Widgets.heading("Findings"), tree, _report_button])
	_rewrite()


## Shows the last playtest that has written to that folder, if any has.
func load_folder(folder: String) -> void:
	var json := JSON.new()
	var file := folder.path_join(RESULT)
	var is_whole := FileAccess.file_exists(file)
	is_whole = is_whole and json.parse(FileAccess.get_file_as_string(file)) == OK
	findings = json.data.get("findings", []) if is_whole and json.data is Dictionary else []
	# The project may have moved since.
	for finding: Dictionary in findings:
		finding.replay = folder.path_join("findings").path_join(finding.replay.get_file())
	_report = folder.path_join("report.html") if is_whole else ""
	_rewrite()


func forget() -> void:
	findings = []
	_report = ""
	_rewrite()


func add(finding: Dictionary) -> void:
	findings.append(finding)
	_rewrite()


func _rewrite() -> void:
	visible = not (findings.is_empty() and _report.is_empty())
	tree.visible = not findings.is_empty()
	_report_button.visible = not _report.is_empty()
	tree.clear()
	var root := tree.create_item()
	for finding: Dictionary in findings:
		var item := root.create_child()
		var lines: Array = [finding.message, finding.level]
		for frame: Dictionary in finding.backtrace:
			lines.append("%s:%d, in %s()" % [frame.file, frame.line, frame.function])
		item.set_text(0, "%s: %s" % [finding.kind.capitalize(), finding.message.get_slice("\n", 0)])
		item.set_tooltip_text(0, "\n".join(lines))
		if has_theme_icon("Play", "EditorIcons"):
			item.add_button(
				0, get_theme_icon("Play", "EditorIcons"), 0, false, "Plays it in a window."
			)


func _open_selected() -> void:
	var finding: Dictionary = findings[tree.get_selected().get_index()]
	if finding.backtrace:
		_MessageLog.open_script(finding.backtrace[0])


func _play(item: TreeItem) -> void:
	replay_asked.emit(findings[item.get_index()])


func _open_report() -> void:
	OS.shell_open(_report)
