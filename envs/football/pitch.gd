extends Node2D
## Moves the players and the ball. A team shares its goals, and a little for gaining ground.

const ROOM := Vector2(205, 112)
const GOAL := 48.0
const BALL := 7.0
const PLAYER := 12.0
const KICK := 1.7
const LINES := Color(1, 1, 1, 0.25)

var ball := Vector2.ZERO
var ball_velocity := Vector2.ZERO

var _goals := [0, 0]
var _is_seen := DisplayServer.get_name() != "headless"

@onready var players := $Blue.get_children() + $Red.get_children()
@onready var _teams: Array[Node] = [$Blue, $Red]


func _physics_process(delta: float) -> void:
	if _is_seen:
		queue_redraw()
	if players[0].done:
		return
	for player: Node2D in players:
		player.run(delta)
		_jostle(player)
		_kick(player)
	ball_velocity *= 1.0 - 0.9 * delta
	ball += ball_velocity * delta
	_pay(ball_velocity.x * delta / 800.0)
	if absf(ball.x) > ROOM.x and absf(ball.y) < GOAL:
		_score(signf(ball.x))
		return
	for axis in 2:
		if absf(ball[axis]) > ROOM[axis]:
			ball[axis] = signf(ball[axis]) * ROOM[axis]
			ball_velocity[axis] = -signf(ball[axis]) * maxf(absf(ball_velocity[axis]), 60.0)


func _draw() -> void:
	var field := Rect2(-ROOM, 2 * ROOM).grow(BALL)
	draw_rect(field, Color(0.09, 0.3, 0.2))
	draw_rect(field, LINES, false, 1.5)
	draw_line(Vector2(0, field.position.y), Vector2(0, field.end.y), LINES, 1.5)
	draw_circle(Vector2.ZERO, 34, LINES, false, 1.5, true)
	for team in 2:
		var side := 2.0 * team - 1.0
		var colour: Color = players[0].COLOURS[team]
		draw_rect(Rect2(side * field.end.x, -GOAL, side * 12, 2 * GOAL).abs(), colour.darkened(0.3))
		var at := Vector2(side * 24 - 20, field.position.y + 24)
		var score := str(_goals[team])
		draw_string(ThemeDB.fallback_font, at, score, HORIZONTAL_ALIGNMENT_CENTER, 40, 20, colour)
	draw_circle(ball, BALL, Color.WHITE, true, -1, true)


func kick_off(rng: RandomNumberGenerator) -> void:
	ball = ROOM * Vector2(rng.randf_range(-0.3, 0.3), rng.randf_range(-0.6, 0.6))
	ball_velocity = Vector2.ZERO


func _jostle(player: Node2D) -> void:
	for other: Node2D in players:
		var offset := player.position - other.position
		if other != player and offset.length() < 2.0 * PLAYER:
			var push := offset.normalized() * (PLAYER - offset.length() / 2.0)
			player.position += push
			other.position -= push


func _kick(player: Node2D) -> void:
	var offset := ball - player.position
	if offset.length() < BALL + PLAYER:
		var away := offset.normalized()
		ball = player.position + away * (BALL + PLAYER)
		ball_velocity += away * KICK * maxf(0.0, away.dot(player.velocity - ball_velocity))


## Blue gains what red loses.
func _pay(to_blue: float) -> void:
	_teams[0].add_reward(to_blue)
	_teams[1].add_reward(-to_blue)


func _score(for_blue: float) -> void:
	_goals[int(for_blue < 0.0)] += 1
	_pay(for_blue)
	for player: Node2D in players:
		player.scored = for_blue * player.side
	for team in _teams:
		team.end_episode()
