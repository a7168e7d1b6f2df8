extends RefCounted
## A copy of Sync's settings, which also hold for later scenes that have no Sync.

## The numbers of the controllers' ControlModes. Those of Sync are one less.
enum ControlledBy { SYNC, HUMAN, TRAINER, POLICY }

static var mode: int = ControlledBy.HUMAN
static var model_path := ""
static var samples := false
static var spreads := false
static var action_repeat := 8
static var reloads_on_reset := false
static var kept_autoloads := PackedStringArray()

static var _starts_afresh := false


## Has each reset start the whole game afresh, whatever a Sync says.
static func always_start_afresh() -> void:
	_starts_afresh = true


## Returns whether that has changed who plays.
static func read(sync: Node) -> bool:
	var before := [mode, model_path, samples, spreads]
	mode = sync.control_mode + 1
	model_path = sync.onnx_model_path
	samples = not sync.deterministic_inference
	spreads = sync.spread_decisions
	action_repeat = sync.action_repeat
	reloads_on_reset = sync.reload_on_reset or _starts_afresh
	kept_autoloads = PackedStringArray() if _starts_afresh else sync.kept_autoloads
	return before != [mode, model_path, samples, spreads]
