extends RefCounted
## Runs physics ticks in real time or at full speed, and keeps a window drawing meanwhile. It never
## changes what a tick does.

const FIXED_FPS_ARGUMENT := "--gdrl-fixed-fps"
## Says that the game has a window only so that its cameras can draw.
const UNSEEN_ARGUMENT := "--gdrl-unseen"
## A power of two, so that scaling the tick rate and time by it leaves delta the same to the bit.
const SCALE := 1 << 14
## A time scale below this is one that the game has set, as for slow motion.
const LEAST_SCALED := 64.0
const FRAME_USEC := 33_000
const MAX_SKIPPED := 7
const MAX_LAG_USEC := 120_000

## Whether [method on_tick] has any work.
var is_active := false
## Makes a game at full speed run in real time for now, so that a person can use its menus.
var waits_for_person := false
## Set for a game whose logic depends on what is drawn.
var draws_every_tick := false
## A movie needs every frame drawn once, at any pace, so it counts as no window.
var has_window := DisplayServer.get_name() != "headless" and not Engine.get_write_movie_path()

## Under --fixed-fps the engine runs one tick a frame and never sleeps. It hides that flag.
var _fixed := FIXED_FPS_ARGUMENT in OS.get_cmdline_args()
var _full_speed := false
var _scaled := false
var _skipped := 0
var _tick_due := 0
var _draw_due := 0
var _draw_began := 0


func _init() -> void:
	is_active = _fixed
	if UNSEEN_ARGUMENT in OS.get_cmdline_args():
		has_window = false
		DisplayServer.window_set_mode(DisplayServer.WINDOW_MODE_MINIMIZED)
	if _fixed and has_window:
		DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)


func tick_rate() -> int:
	@warning_ignore("integer_division")
	return Engine.physics_ticks_per_second / (SCALE if _scaled else 1)


func wait_for_person(waits: bool) -> void:
	waits_for_person = waits


func draw_every_tick() -> void:
	draws_every_tick = true


## Switches to one tick a frame, in real time or as fast as possible.
func enter_lock_step(realtime: bool) -> void:
	_full_speed = not realtime
	is_active = realtime or has_window or not _fixed
	if has_window:
		DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
	# Its smoothing would put off the one frame that rounding can leave without a tick.
	Engine.physics_jitter_fix = 0.0
	if not _fixed:
		_scale_time()


## Undoes any slow motion that the game has left on.
func reset_time_scale() -> void:
	_scale_tick_rate()
	Engine.time_scale = SCALE if _scaled else 1


func on_tick() -> void:
	var now := Time.get_ticks_usec()
	if _scaled and Engine.time_scale < LEAST_SCALED:
		Engine.time_scale *= SCALE
	_scale_tick_rate()
	if draws_every_tick:
		RenderingServer.render_loop_enabled = true
	if _full_speed and not waits_for_person:
		if has_window and not draws_every_tick:
			_throttle_drawing(now)
		return
	if now < _tick_due:
		OS.delay_usec(_tick_due - now)
	if has_window and not draws_every_tick:
		# Where drawing is too slow for every tick, some go undrawn, as in an ordinary run.
		_skipped = _skipped + 1 if now > _tick_due and _skipped < MAX_SKIPPED else 0
		RenderingServer.render_loop_enabled = _skipped == 0
	# After a pause, carry on from now instead of catching up.
	_tick_due = maxi(_tick_due, now - MAX_LAG_USEC) + roundi(1e6 / tick_rate())


## Call this over and over while game time stands still, as it has since that microsecond.
func idle(since: int) -> void:
	var now := Time.get_ticks_usec()
	if now - since > FRAME_USEC and now >= _draw_due:
		DisplayServer.process_events()
		RenderingServer.force_draw()
		_schedule_drawing(now)
	# Most waits take less time than the shortest sleep on Windows.
	if now - since > 2000:
		OS.delay_usec(1000)
	elif OS.get_name() != "Windows":
		OS.delay_usec(20)


## Stands in for --fixed-fps: it makes ticks so short that one is always due, and scales time to
## make up for it.
func _scale_time() -> void:
	_scaled = true
	_scale_tick_rate()
	Engine.time_scale *= SCALE
	Engine.max_physics_steps_per_frame = 1
	Engine.max_fps = 0
	OS.low_processor_usage_mode_sleep_usec = 0


## A game may set the rate again as it starts afresh.
func _scale_tick_rate() -> void:
	if _scaled and Engine.physics_ticks_per_second < SCALE:
		Engine.physics_ticks_per_second *= SCALE


func _throttle_drawing(now: int) -> void:
	if RenderingServer.render_loop_enabled:
		RenderingServer.render_loop_enabled = false
		_schedule_drawing(_draw_began if _draw_began > 0 else now)
	elif now >= _draw_due:
		RenderingServer.render_loop_enabled = true
		_draw_began = now


## Limits drawing to 30 frames a second, and to a fifth of the time where drawing is slow.
func _schedule_drawing(began: int) -> void:
	var now := Time.get_ticks_usec()
	_draw_due = now + clampi((now - began) * 4, FRAME_USEC, 15 * FRAME_USEC)
	_draw_began = 0
