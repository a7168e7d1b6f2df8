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


## Returns whether that has changed who plays.
static func read(sync: Node) -> bool:
	var before := [mode, model_path, samples, spreads]
	mode = sync.control_mode + 1
	model_path = sync.onnx_model_path
	samples = not sync.deterministic_inference
	spreads = sync.spread_decisions
	action_repeat = sync.action_repeat
	reloads_on_reset = sync.reload_on_reset
	kept_autoloads = sync.kept_autoloads
	return before != [mode, model_path, samples, spreads]
