extends Node2D
## Drops apples and rolls barrels. After a crash it plays a jingle, and then starts again.

const APPLE := preload("res://apple.tscn")
const BARREL := preload("res://barrel.tscn")
const JINGLE_RATE := 8000


func _on_apple_timer_timeout() -> void:
	var apple := APPLE.instantiate()
	apple.position = Vector2(randf_range(70.0, get_viewport_rect().size.x - 70.0), 50.0)
	apple.velocity = Vector2(0.0, randf_range(130.0, 190.0))
	add_child(apple)


func _on_barrel_timer_timeout() -> void:
	var barrel := BARREL.instantiate()
	var from_left := randf() < 0.5
	barrel.position = Vector2(-20.0 if from_left else get_viewport_rect().size.x + 20.0, 346.0)
	barrel.velocity = Vector2(randf_range(140.0, 200.0) * (1.0 if from_left else -1.0), 0.0)
	add_child(barrel)


func _on_player_crashed() -> void:
	$Jingle.stream = _falling_tone()
	$Jingle.play()
	await $Jingle.finished
	get_tree().reload_current_scene()


func _falling_tone() -> AudioStreamWAV:
	var samples := PackedByteArray()
	samples.resize(JINGLE_RATE)
	for index in JINGLE_RATE:
		samples.encode_s8(index, roundi(20.0 * sin(sqrt(index) * 25.0)))
	var tone := AudioStreamWAV.new()
	tone.mix_rate = JINGLE_RATE
	tone.data = samples
	return tone
