extends "base.gd"

var bullets := MultiMesh.new()


func shown():
	bullets.instance_count = 1
	bullets.set_instance_transform_2d(0, Transform2D(0.0, Vector2(50, 0)))
	return {"x": bullets.get_instance_transform_2d(0).origin.x}
