extends Resource

@export var health := 1
@export var items := ["sword"]

var is_hurt := false
