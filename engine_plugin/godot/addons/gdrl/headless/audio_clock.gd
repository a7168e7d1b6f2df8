extends RefCounted
## Ends sounds by game time. Left alone, the audio thread ends them by the wall clock.

const _Report := preload("../common/report.gd")

## So slow that the audio thread never reaches the end of anything.
const STANDSTILL := 1e-9
const ENDLESS := (
	"%s plays a %s, whose length is unknown, so it never emits finished in training.\n"
	+ "Use a Timer for what waits for it."
)

var has_players := false

## Keeps get_playback_position() up to date, which costs a seek at each tick.
var _moves_position := false
var _players: Array[Node] = []
## By player: for each sound that it plays, oldest first, the playback, its position and its length.
var _sounds := {}


func _init() -> void:
	AudioServer.playback_speed_scale = STANDSTILL


## Call this for a game that reads get_playback_position().
func move_positions() -> void:
	_moves_position = true


func add(player: Node) -> void:
	if player not in _players:
		_players.append(player)
		has_players = true
		player.tree_exiting.connect(_remove.bind(player), CONNECT_ONE_SHOT)


func advance(seconds: float) -> void:
	var finished := []
	for player in _players:
		if player.has_stream_playback():
			if _play(player, seconds):
				finished.append(player)
		elif _sounds:
			_sounds.erase(player)
	for player: Variant in finished:
		if is_instance_valid(player):
			player.finished.emit()


func _remove(player: Node) -> void:
	_players.erase(player)
	_sounds.erase(player)


## Moves the player's sounds on, and returns whether one has finished.
func _play(player: Node, seconds: float) -> bool:
	var sounds: Array = _sounds.get_or_add(player, [])
	var playback: AudioStreamPlayback = player.get_stream_playback()
	if sounds.is_empty() or sounds[-1][0] != playback:
		sounds.append([playback, player.get_playback_position(), _length_for(player)])
		if sounds.size() > player.max_polyphony:
			sounds.pop_front()
	if (sounds[0][2] == INF and not _moves_position) or not _is_running(player):
		return false
	for sound: Array in sounds:
		sound[1] += seconds * player.pitch_scale
	if sounds[0][1] < sounds[0][2]:
		if _moves_position and player.stream.get_length() > 0.0:
			playback.seek(fmod(sounds[-1][1], player.stream.get_length()))
		return false
	sounds.pop_front()
	if sounds.is_empty():
		player.stop()
	return true


func _is_running(player: Node) -> bool:
	return player.can_process() and not player.stream_paused


func _length_for(player: Node) -> float:
	var stream: AudioStream = player.stream
	if stream.get("loop") or stream.get("loop_mode"):
		return INF
	var length := stream.get_length()
	if length <= 0.0 and player.finished.has_connections():
		_Report.warn_trainer(ENDLESS % [player.get_path(), stream.get_class()])
	return length if length > 0.0 else INF
