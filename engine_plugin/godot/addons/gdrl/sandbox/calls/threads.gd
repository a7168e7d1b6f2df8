extends RefCounted
## Keeps track of the game's work on other threads, so that game time can wait for it.

## Work that takes longer is taken to be endless, such as a loop that polls.
const MOST_MSEC := 10_000
## A game that asks this often while it loads is waiting in a loop.
const MOST_POLLS := 1000
const ENDLESS := (
	"A thread of the game has run for %d s without ending or waiting on a Semaphore, so game time "
	+ "goes on without it.\nIf the game's rules depend on it, episodes will not repeat exactly."
)

## Told when there is work for the first time, and of work that does not end.
static var on_first_use: Callable
static var on_warning: Callable
## How many of the game's threads wait on a Semaphore that has not been posted.
static var blocked := 0
static var lock := Mutex.new()

static var _threads: Array[WeakRef] = []
## By id: whether it is a group task.
static var _tasks := {}
static var _loads := {}
## How many busy threads and tasks are no longer waited for.
static var _endless := 0
static var _waiting_since := 0
## While a scene loads, work is reported as going on. In a launch it ends during play, and what the
## game does then belongs to the episode.
static var _is_loading := false
static var _polls := 0

var _thread: Thread


static func set_loading(value: bool) -> void:
	_is_loading = value
	_polls = 0


## Returns once all work has ended, or waits for the game.
static func finish() -> void:
	if not Thread.is_main_thread():
		return
	var began := Time.get_ticks_usec()
	_waiting_since = began
	while _count_busy() > _endless:
		# A thread that asks the renderer something waits for this.
		RenderingServer.force_sync()
		OS.delay_usec(50)
		if Time.get_ticks_usec() - began > MOST_MSEC * 1000:
			_endless = _count_busy()
			on_warning.call(ENDLESS % (MOST_MSEC / 1000.0))
	_waiting_since = 0


## The time for a thread. It runs on while game time waits, since the thread may wait for it.
static func ticks_usec_after(game_usec: int) -> int:
	var since := _waiting_since
	return game_usec + (Time.get_ticks_usec() - since if since > 0 else 0)


static func of(receiver: Variant) -> Variant:
	return new(receiver) if receiver is Thread else receiver


static func create() -> Thread:
	var thread := Thread.new()
	lock.lock()
	_threads.append(weakref(thread))
	_unlock_with_work()
	return thread


static func add_task(action: Callable, is_urgent: bool = false, description: String = "") -> int:
	lock.lock()
	var id := WorkerThreadPool.add_task(action, is_urgent, description)
	_tasks[id] = false
	_unlock_with_work()
	return id


static func add_group_task(
	action: Callable, count: int, tasks: int = -1, is_urgent: bool = false, description: String = ""
) -> int:
	lock.lock()
	var id := WorkerThreadPool.add_group_task(action, count, tasks, is_urgent, description)
	_tasks[id] = true
	_unlock_with_work()
	return id


static func is_task_completed(id: int) -> bool:
	return _may_be_done() and WorkerThreadPool.is_task_completed(id)


static func is_group_task_completed(id: int) -> bool:
	return _may_be_done() and WorkerThreadPool.is_group_task_completed(id)


static func wait_for_task_completion(id: int) -> Error:
	_forget_task(id)
	return WorkerThreadPool.wait_for_task_completion(id)


static func wait_for_group_task_completion(id: int) -> void:
	_forget_task(id)
	WorkerThreadPool.wait_for_group_task_completion(id)


static func load_threaded_request(
	path: String,
	type_hint: String = "",
	use_sub_threads: bool = false,
	cache_mode: ResourceLoader.CacheMode = ResourceLoader.CACHE_MODE_REUSE
) -> Error:
	var error := ResourceLoader.load_threaded_request(path, type_hint, use_sub_threads, cache_mode)
	lock.lock()
	_loads[path] = true
	_unlock_with_work()
	return error


static func load_threaded_get_status(
	path: String, progress: Array = []
) -> ResourceLoader.ThreadLoadStatus:
	var may_be_done := _may_be_done()
	var status := ResourceLoader.load_threaded_get_status(path, progress)
	var is_early := status == ResourceLoader.THREAD_LOAD_LOADED and not may_be_done
	return ResourceLoader.THREAD_LOAD_IN_PROGRESS if is_early else status


## Godot applies such a bake on the main thread, so it cannot be waited for. It is done at once.
static func bake_from_source_geometry_data_async(
	mesh: Resource, geometry: Resource, callback: Callable = Callable()
) -> void:
	var server: Object = NavigationServer3D
	if mesh is NavigationPolygon:
		server = NavigationServer2D
	server.bake_from_source_geometry_data(mesh, geometry)
	if callback.is_valid():
		callback.call_deferred()


static func _may_be_done() -> bool:
	finish()
	_polls += 1
	return not _is_loading or _polls > MOST_POLLS or not Thread.is_main_thread()


static func _forget_task(id: int) -> void:
	lock.lock()
	_tasks.erase(id)
	lock.unlock()


static func _unlock_with_work() -> void:
	var tell := on_first_use
	on_first_use = Callable()
	lock.unlock()
	if tell.is_valid():
		tell.call()


static func _count_busy() -> int:
	lock.lock()
	var busy := -blocked
	for reference: WeakRef in _threads.duplicate():
		var thread: Thread = reference.get_ref()
		if thread == null:
			_threads.erase(reference)
		elif thread.is_alive():
			busy += 1
	for id: int in _tasks.keys():
		var pool := WorkerThreadPool
		if pool.is_group_task_completed(id) if _tasks[id] else pool.is_task_completed(id):
			_tasks.erase(id)
	for path: String in _loads.keys():
		if ResourceLoader.load_threaded_get_status(path) != ResourceLoader.THREAD_LOAD_IN_PROGRESS:
			_loads.erase(path)
	busy += _tasks.size() + _loads.size()
	lock.unlock()
	return busy


func _init(thread: Thread) -> void:
	_thread = thread


func is_alive() -> bool:
	return _thread.is_started() and (not _may_be_done() or _thread.is_alive())
