extends CharacterBody2D

const Spark := preload("spark.gd")

var has_wand := false
var facing := 1

var _ticks := 0


func _init() -> void:
	name = "Player"
	var shape := CollisionShape2D.new()
	shape.shape = RectangleShape2D.new()
	shape.shape.size = Vector2(18, 26)
	add_child(shape)
	add_child(Camera2D.new())


func _physics_process(delta: float) -> void:
	velocity.x = Input.get_axis("left", "right") * 170.0
	velocity.y = minf(velocity.y + 900.0 * delta, 600.0)
	facing = int(signf(velocity.x)) if velocity.x else facing
	if Input.is_action_just_pressed("jump") and is_on_floor():
		velocity.y = -365.0
	move_and_slide()
	_ticks += 1
	if has_wand and _ticks % 20 == 0:
		var spark := Spark.new()
		spark.position = position
		add_sibling(spark)


func _draw() -> void:
	draw_rect(Rect2(-9, -13, 18, 26), Color(0.35, 0.85, 0.6))
