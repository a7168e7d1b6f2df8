@tool
extends RefCounted
## Gives a project that is new to gdrl the settings that `gdrl addon install` would.

const SETTINGS: Array[String] = ["gdrl/corrected_rays", "gdrl/time_limit_only_in_training"]
const OWN_FOLDER := "res://addons/gdrl"


## A project that has agents already may rely on the earlier behaviour, so it is left alone.
static func choose_settings() -> void:
	if SETTINGS.any(ProjectSettings.has_setting) or _has_agents("res://"):
		return
	for setting in SETTINGS:
		ProjectSettings.set_setting(setting, true)
	ProjectSettings.save()


static func _has_agents(folder: String) -> bool:
	for file in DirAccess.get_files_at(folder):
		if file.get_extension() in ["gd", "tscn"]:
			var text := FileAccess.get_file_as_string(folder.path_join(file))
			if text.contains("AIController") or text.contains(OWN_FOLDER):
				return true
	for inner in DirAccess.get_directories_at(folder):
		var path := folder.path_join(inner)
		if not inner.begins_with(".") and path != OWN_FOLDER and _has_agents(path):
			return true
	return false
