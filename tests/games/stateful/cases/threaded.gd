extends "base.gd"
## Notes the tick in which each kind of work on another thread is seen to be done.

var done_at := {}
var jobs := Semaphore.new()
var worker := Thread.new()
var is_over := false


func _ready():
	worker.start(_work)
	_await_task()
	_await_thread()
	_await_load()
	_await_bake()


func _exit_tree():
	is_over = true
	jobs.post()
	worker.wait_to_finish()


func shown():
	if ticks == 6:
		jobs.post()
	return done_at


func _work():
	jobs.wait()
	while not is_over:
		OS.delay_msec(30)
		_note.call_deferred("worker")
		jobs.wait()


func _note(work):
	done_at[work] = ticks


func _await_task():
	var task := WorkerThreadPool.add_task(OS.delay_msec.bind(50))
	while not WorkerThreadPool.is_task_completed(task):
		await get_tree().process_frame
	WorkerThreadPool.wait_for_task_completion(task)
	reward += 1.0
	_note("task")


func _await_thread():
	var thread := Thread.new()
	thread.start(OS.delay_msec.bind(50))
	while thread.is_alive():
		await get_tree().process_frame
	thread.wait_to_finish()
	_note("thread")


func _await_load():
	var path := "res://curve.tres"
	ResourceLoader.load_threaded_request(path)
	while ResourceLoader.load_threaded_get_status(path) != ResourceLoader.THREAD_LOAD_LOADED:
		await get_tree().process_frame
	ResourceLoader.load_threaded_get(path)
	_note("load")


func _await_bake():
	var region := NavigationRegion2D.new()
	region.name = "Region"
	region.navigation_polygon = NavigationPolygon.new()
	region.navigation_polygon.add_outline([Vector2.ZERO, Vector2(99, 0), Vector2(0, 99)])
	add_child(region)
	$Region.bake_navigation_polygon()
	await region.bake_finished
	_note("bake")
