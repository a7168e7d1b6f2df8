extends RefCounted
## Detects that Godot fell back on the Compatibility renderer for lack of Vulkan, and makes up for
## its different lighting. A policy stores which renderer drew its pictures.

const NOTICE := (
	"This machine lacks Vulkan, so cameras draw with the Compatibility renderer, and their colours "
	+ "differ from those of the project's own.\nInstall Vulkan (sudo apt-get install "
	+ "mesa-vulkan-drivers), or choose Compatibility in the project, which is faster too."
)
const OTHER_PICTURES := (
	"The policy %s learned from pictures of the %s renderer, and this game draws with %s. "
	+ "It has never seen these colours, so it may play badly.\n"
	+ "Use the same renderer for both."
)
const TITLES := {
	"forward_plus": "Forward+", "mobile": "Mobile", "gl_compatibility": "Compatibility"
}

## The fields of a picture's space. Empty until a 3D camera draws, since 2D looks the same in all.
static var renderers := {}


static func is_active() -> bool:
	return _wanted() != "gl_compatibility" and RenderingServer.get_rendering_device() == null


static func note_3d_camera() -> void:
	renderers = {
		"renderer": RenderingServer.get_current_rendering_method(), "project_renderer": _wanted()
	}


## Warns if a policy learned from the pictures of another renderer than the one that draws now.
static func check_policy(path: String, observations: Dictionary) -> void:
	var now := RenderingServer.get_current_rendering_method()
	for entry: Dictionary in observations.values():
		var before := str(entry.get("renderer", now))
		if before != now and DisplayServer.get_name() != "headless":
			var names := [path, TITLES.get(before, before), TITLES.get(now, now)]
			push_warning("gdrl: " + OTHER_PICTURES % names)
			return


## Lights a scene that has no environment with its background colour, as the other renderers do.
## Compatibility would leave it black.
static func add_ambient_light(world: World3D) -> void:
	if world != null and world.fallback_environment == null:
		var environment := Environment.new()
		environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
		environment.ambient_light_color = RenderingServer.get_default_clear_color()
		world.fallback_environment = environment


static func _wanted() -> String:
	return ProjectSettings.get_setting_with_override("rendering/renderer/rendering_method")
