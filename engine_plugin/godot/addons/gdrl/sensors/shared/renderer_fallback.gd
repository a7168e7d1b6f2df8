extends RefCounted
## Detects that Godot fell back on the Compatibility renderer for lack of Vulkan, and makes up for
## its different lighting.

const NOTICE := (
	"This machine lacks Vulkan, so cameras draw with the Compatibility renderer, and their colours "
	+ "differ from those of the project's own.\nInstall Vulkan (sudo apt-get install "
	+ "mesa-vulkan-drivers), or choose Compatibility in the project, which is faster too."
)


static func is_active() -> bool:
	var wanted: String = ProjectSettings.get_setting_with_override(
		"rendering/renderer/rendering_method"
	)
	return wanted != "gl_compatibility" and RenderingServer.get_rendering_device() == null


## Lights a scene that has no environment with its background colour, as the other renderers do.
## Compatibility would leave it black.
static func add_ambient_light(world: World3D) -> void:
	if world != null and world.fallback_environment == null:
		var environment := Environment.new()
		environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
		environment.ambient_light_color = RenderingServer.get_default_clear_color()
		world.fallback_environment = environment
