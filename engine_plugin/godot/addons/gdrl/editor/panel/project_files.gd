@tool
extends RefCounted
## Says where the panel's files are, in the form that gdrl's command takes.

const RUNS := "res://runs"
## Where a terminal in the folder above the project puts them, as in the guides.
const RUNS_BESIDE := "../runs"
const PLAYTESTS := "res://playtests"
const POLICIES := "res://policies"
## gdrl imports a project anew if any file is younger than this one.
const IMPORTED := "res://.godot/gdrl_imported"


static func absolute(path: String) -> String:
	path = ResourceUID.ensure_path(path)
	path = "res://".path_join(path) if path.is_relative_path() else path
	return ProjectSettings.globalize_path(path).simplify_path()


static func main_scene() -> String:
	return ResourceUID.ensure_path(ProjectSettings.get_setting("application/run/main_scene", ""))


static func runs_beside() -> String:
	return absolute("res://").path_join(RUNS_BESIDE).simplify_path()


static func new_run_folder(scene: String) -> String:
	var start := absolute(RUNS).path_join(scene.get_file().get_basename())
	var number := 1
	while DirAccess.dir_exists_absolute("%s-%d" % [start, number]):
		number += 1
	return "%s-%d" % [start, number]


static func playtest_folder(scene: String) -> String:
	return absolute(PLAYTESTS).path_join(scene.get_file().get_basename())


## Whether a run trained this project or one of its scenes.
static func is_of_project(run: Dictionary) -> bool:
	var game: String = run.env_path if run.env_path else ""
	return not game.is_empty() and ProjectSettings.localize_path(game).begins_with("res://")


static func has_trained_later(run: Dictionary, other: Dictionary) -> bool:
	return _trained_at(run) > _trained_at(other)


## A name that is not taken, so that Undo gets the earlier policy back.
static func new_policy_file(run: Dictionary) -> String:
	var start := "%s-%d" % [run.run.get_file(), run.step]
	var is_taken := func(stem: String) -> bool:
		if not DirAccess.dir_exists_absolute(POLICIES):
			return false
		var files := Array(DirAccess.get_files_at(POLICIES))
		return files.any(func(file: String) -> bool: return file.begins_with(stem))
	var stem := start
	while is_taken.call(stem):
		stem += "_"
	return absolute(POLICIES).path_join(stem + ".onnx")


## Returns the scene of this project that a run trained in, or "" if it is not known.
static func scene_of(run: Dictionary) -> String:
	var game := ProjectSettings.localize_path(run.env_path) if run.env_path else ""
	if run.scene:
		game = ProjectSettings.localize_path(absolute(run.scene))
	elif game in ["res://", "res://project.godot"]:
		game = main_scene()
	var is_scene := game.begins_with("res://") and ResourceLoader.exists(game, "PackedScene")
	return game if is_scene else ""


## Saves as Play does. It also spares gdrl an import, since this editor has done that.
## Returns false if a script is left unsaved.
static func save_for_gdrl() -> bool:
	if EditorInterface.get_editor_settings().get_setting("run/auto_save/save_before_running"):
		EditorInterface.save_all_scenes()
		# Scripts are saved only along with a scene, and that has skipped the unchanged ones.
		var root := EditorInterface.get_edited_scene_root()
		if _has_unsaved_scripts() and root != null and root.scene_file_path:
			EditorInterface.save_scene_as(root.scene_file_path, false)
	if not EditorInterface.get_resource_filesystem().is_scanning():
		FileAccess.open(IMPORTED, FileAccess.WRITE)
	return not _has_unsaved_scripts()


static func _trained_at(run: Dictionary) -> int:
	return FileAccess.get_modified_time(run.run.path_join("metrics.jsonl"))


static func _has_unsaved_scripts() -> bool:
	for editor in EditorInterface.get_script_editor().get_open_script_editors():
		var text := editor.get_base_editor() as TextEdit
		if text != null and text.get_version() != text.get_saved_version():
			return true
	return false
