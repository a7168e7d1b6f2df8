@tool
extends RefCounted
## Works out the command line with which Play starts the game as a waiting trainer wants it.

const _StoredSync := preload("stored_sync.gd")
const _TickPacer := preload("../sandbox/tick_pacer.gd")
const _TrainerConnector := preload("../link/trainer_connector.gd")

const TRAINING := 1
const ASK_MSEC := 200
## With this, the game gets a user:// of its own before its autoloads run.
const SANDBOX_ARGUMENT := "--gdrl-sandbox"


## Adds to [param given], the arguments with which the editor would play [param scene].
static func for_scene(scene: String, given: PackedStringArray) -> PackedStringArray:
	var sync := _StoredSync.of(scene)
	if sync != null and not _trains(sync):
		return given
	var welcome := _ask_trainer(sync.properties if sync != null else {})
	var split := given.find("--") if "--" in given else given.size()
	var for_godot := given.slice(0, split)
	var for_game := given.slice(split + 1) + PackedStringArray(welcome.get("args", []))
	if welcome:
		for_godot.append(SANDBOX_ARGUMENT)
	if welcome.get("scene") and ResourceLoader.exists(welcome.scene):
		for_godot.append_array(["--scene", welcome.scene])
		sync = _StoredSync.of(welcome.scene)
	if sync != null and _trains(sync):
		# Each frame is then exactly one tick, and Sync sets the pace.
		var rate: int = ProjectSettings.get_setting("physics/common/physics_ticks_per_second")
		for_godot.append_array(["--fixed-fps", str(rate), _TickPacer.FIXED_FPS_ARGUMENT])
	return for_godot + PackedStringArray(["--"]) + for_game if for_game else for_godot


static func _trains(sync: _StoredSync) -> bool:
	return sync.properties.get("control_mode", TRAINING) == TRAINING


## Returns the welcome of a trainer that is waiting for Play. It goes on waiting afterwards.
static func _ask_trainer(sync: Dictionary) -> Dictionary:
	var connector := _TrainerConnector.new(sync)
	connector.try_connect(ASK_MSEC)
	if connector.connection != null:
		connector.connection.close("the editor only asked")
	return connector.welcome
