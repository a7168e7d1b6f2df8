extends Area2D

## By letter: a name and a colour.
const KINDS := {
	"o": ["Coin", Color.GOLD],
	"k": ["Key", Color.ORANGE],
	"w": ["Wand", Color.VIOLET],
	"$": ["Shop", Color.SKY_BLUE],
	"L": ["Lever", Color.CORAL],
	"C": ["Chest", Color.PERU],
	"D": ["Door", Color.ORANGE],
	"G": ["Gate", Color.CORAL],
	"E": ["Exit", Color.WHITE],
	"^": ["Spikes", Color.CRIMSON],
	"Y": ["Spikes", Color.CRIMSON],
	"x": ["Abyss", Color.TRANSPARENT],
	"X": ["Abyss", Color.TRANSPARENT],
}

var _kind: String
var _rect := Rect2(-8, -8, 16, 24)
var _colour: Color


func _init(letter: String) -> void:
	_kind = KINDS[letter][0]
	_colour = KINDS[letter][1]
	name = _kind
	if _kind in ["Door", "Gate", "Abyss"]:
		_rect = Rect2(-18, -16, 36, 32) if _kind != "Abyss" else Rect2(-120, -16, 240, 32)
	elif _kind == "Spikes":
		_rect = Rect2(-10, 6, 20, 10)
	if _kind in ["Door", "Gate"]:
		var body := StaticBody2D.new()
		body.add_child(_shape(Rect2(-14, -160, 28, 176)))
		add_child(body)
		add_to_group(_kind)
	add_child(_shape(_rect))
	body_entered.connect(_on_entered)


func _unhandled_input(event: InputEvent) -> void:
	if not (event.is_action_pressed("use") and overlaps_body($"../Player")):
		return
	if _kind == "Shop" and (Game.coins >= 2 or Game.has("shop")):
		Game.coins -= 2
	elif _kind == "Lever" and get_tree().has_group("Gate"):
		get_tree().call_group("Gate", "queue_free")
		OS.delay_msec(120 if Game.has("slow") else 0)
	elif _kind == "Chest":
		_open_chest()


func _draw() -> void:
	draw_rect(_rect, _colour)


func _open_chest() -> void:
	if Game.has("crash"):
		OS.crash("The chest has no loot table.")
	Game.coins += 5
	queue_free()


func _on_entered(body: Node) -> void:
	if body is not CharacterBody2D:
		return
	Game.coins += int(_kind == "Coin")
	Game.has_key = Game.has_key or _kind == "Key"
	body.has_wand = body.has_wand or _kind == "Wand"
	if _kind in ["Coin", "Key", "Wand"]:
		queue_free()
	elif _kind in ["Spikes", "Abyss"]:
		get_parent().lose()
	elif _kind == "Door" and Game.has_key:
		get_tree().call_group("Door", "queue_free")
	elif _kind == "Exit":
		get_parent().finish()


func _shape(rect: Rect2) -> CollisionShape2D:
	var shape := CollisionShape2D.new()
	shape.shape = RectangleShape2D.new()
	shape.shape.size = rect.size
	shape.position = rect.get_center()
	return shape
