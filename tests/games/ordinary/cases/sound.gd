extends "base.gd"
## Notes the ticks at which a sound of half a second finishes.

var kind := "AudioStreamPlayer"
var pitch := 1.0
var loops := false
var plays_at := [1]
var finished := []
var player


func _ready():
	var sound := AudioStreamWAV.new()
	var silence := PackedByteArray()
	silence.resize(22050)
	sound.data = silence
	sound.loop_end = 22050
	sound.loop_mode = AudioStreamWAV.LOOP_FORWARD if loops else AudioStreamWAV.LOOP_DISABLED
	player = ClassDB.instantiate(kind)
	player.stream = sound
	player.pitch_scale = pitch
	player.finished.connect(func(): finished.append(ticks))
	add_child(player)


func tick():
	if plays_at.any(func(at): return at == ticks):
		player.play()


func get_info():
	return {"finished": finished, "playing": player.playing, "at": player.get_playback_position()}
