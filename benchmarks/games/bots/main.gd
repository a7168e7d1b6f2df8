extends Node
## Times all that the addon does in each tick for 200 bots, of whom half arrive one by one.

const BOTS := 200
const TICKS := 1200
const ALL_THERE := 120

var _began := 0
var _times: Array[int] = []
var _agent: GDScript = load("res://agent.gd")


func _ready() -> void:
	get_tree().physics_frame.connect(_before_addon)
	var sync := Sync.new()
	sync.control_mode = Sync.ControlModes.ONNX_INFERENCE
	if OS.has_environment("BENCHMARK_ONE_TICK"):
		sync.spread_decisions = false
	var began := Time.get_ticks_usec()
	sync.onnx_model_path = "res://policy.onnx"
	print("loading ", Time.get_ticks_usec() - began)
	add_child(sync)
	get_tree().physics_frame.connect(_after_addon)
	for _index in BOTS >> 1:
		add_child(_agent.new())


func _physics_process(_delta: float) -> void:
	if _times.size() >= 16 and get_child_count() <= BOTS:
		add_child(_agent.new())
	if _times.size() == ALL_THERE + 16 + TICKS:
		var steady := _times.slice(-TICKS)
		steady.sort()
		print("start ", _times.slice(0, 16).max())
		print("spawning ", _times.slice(16, -TICKS).max())
		print("median ", steady[TICKS >> 1])
		print("p99 ", steady[roundi(TICKS * 0.99)])
		print("worst ", steady[-1])
		get_tree().quit()


func _before_addon() -> void:
	_began = Time.get_ticks_usec()


func _after_addon() -> void:
	_times.append(Time.get_ticks_usec() - _began)
