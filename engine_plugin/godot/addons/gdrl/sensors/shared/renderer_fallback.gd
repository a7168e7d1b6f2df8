extends RefCounted
## Where there is no Vulkan, Godot falls back on the Compatibility renderer, which lights otherwise.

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


## With no environment, the others light a scene with its background colour. This leaves it black.
static func add_ambient_light(world: World3D) -> void:
	if world != null and world.fallback_environment == null:
		var environment := Environment.new()
		environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
		environment.ambient_light_color = RenderingServer.get_default_clear_color()
		world.fallback_environment = environment
