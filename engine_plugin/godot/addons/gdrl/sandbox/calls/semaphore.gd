extends RefCounted
## Stands in for a Semaphore, to tell a worker that waits for work from one that is busy.

const _Threads := preload("threads.gd")

## Posts less waits. Below 0, it says how many threads are blocked.
const COUNT := &"_gdrl_count"

var _semaphore: Semaphore


static func of(receiver: Variant) -> Variant:
	return new(receiver) if receiver is Semaphore else receiver


func _init(semaphore: Semaphore) -> void:
	_semaphore = semaphore


func wait() -> void:
	_Threads.lock.lock()
	_add_to_count(-1)
	_Threads.lock.unlock()
	_semaphore.wait()


func post(count: int = 1) -> void:
	_Threads.lock.lock()
	_add_to_count(count)
	_semaphore.post(count)
	_Threads.lock.unlock()


func try_wait() -> bool:
	_Threads.lock.lock()
	var has_passed: bool = _semaphore.get_meta(COUNT, 0) > 0 and _semaphore.try_wait()
	_add_to_count(-int(has_passed))
	_Threads.lock.unlock()
	return has_passed


func _add_to_count(change: int) -> void:
	var before: int = _semaphore.get_meta(COUNT, 0)
	_semaphore.set_meta(COUNT, before + change)
	_Threads.blocked += mini(before, 0) - mini(before + change, 0)
