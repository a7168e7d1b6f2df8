@tool
extends RefCounted
## Writes the terminal command that installs gdrl's Python program.

const _Version := preload("../../link/version.gd")

## The first uv whose `tool install` can leave out torch's GPU libraries.
const SMALL_INSTALL_UV := "0.9.19"


## [param uv] is the path of that program, if the machine has it. If not, pip installs gdrl into
## the virtual environment at [param environment].
static func text(wheel: String, uv: String, environment: String) -> String:
	var has_wheel := FileAccess.file_exists(wheel)
	var source := '"%s"' % ProjectSettings.globalize_path(wheel) if has_wheel else "."
	var lines := [] if has_wheel else ["# In the source folder of gdrl %s:" % _Version.NUMBER]
	if uv:
		var backend := "--torch-backend cpu " if _can_install_small(uv) else ""
		lines.append("uv tool install --force " + backend + source)
	elif OS.get_name() == "Windows":
		lines.append('py -m venv "%s"' % environment)
		lines.append('py -m pip --python "%s" install %s' % [environment, source])
	else:
		lines.append('python3 -m venv "%s"' % environment)
		lines.append('"%s" install %s' % [environment.path_join("bin/pip"), source])
	return "\n".join(lines)


static func _can_install_small(uv: String) -> bool:
	var output := []
	OS.execute(uv, ["--version"], output)
	var version := RegEx.create_from_string("^uv (\\d+\\.\\d+\\.\\d+)").search("".join(output))
	return version != null and version.get_string(1).naturalcasecmp_to(SMALL_INSTALL_UV) >= 0
