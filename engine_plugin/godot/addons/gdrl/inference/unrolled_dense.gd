extends RefCounted
## Writes a script for a small dense layer, with a member for each block and no loop.
##
## Fetching a block from an array takes as long as multiplying by it, and a member is not fetched.
## The script depends on nothing but the layer's size.

## Beyond this, compiling would hold up loading.
const MAX_BLOCKS := 1024
## The compiler recurses for each term of a sum.
const MAX_GROUPS := 64

## By a layer's size: its script, and the names of that script's members.
static var _compiled := {}


static func takes(groups: int, rows: int) -> bool:
	return groups <= MAX_GROUPS and groups * rows <= MAX_BLOCKS


## Takes the blocks as dense.gd has them. Returns an object whose apply() does its apply_to_quads().
static func create(columns: Array[Array], bias: PackedVector4Array) -> RefCounted:
	var size := Vector2i(columns.size(), bias.size())
	if not _compiled.has(size):
		_compiled[size] = _compile(size.x, size.y)
	var layer: RefCounted = _compiled[size][0].new()
	var members: Array[StringName] = _compiled[size][1]
	var values := Array(bias)
	for column in columns:
		values.append_array(column)
	for index in members.size():
		layer.set(members[index], values[index])
	return layer


static func _compile(groups: int, rows: int) -> Array:
	var members: Array[StringName] = []
	var sums := PackedStringArray()
	for row in rows:
		members.append("b%d" % row)
		sums.append("b%d" % row)
	var body := PackedStringArray(["func apply(inputs: PackedVector4Array) -> PackedVector4Array:"])
	for group in groups:
		body.append("\tvar x%d: Vector4 = inputs[%d]" % [group, group])
		for row in rows:
			members.append("w%d_%d" % [row, group])
			sums[row] += " + x%d * %s" % [group, members[-1]]
	body.append("\treturn PackedVector4Array([%s])" % ", ".join(sums))
	for index in members.size():
		body.append("var %s: %s" % [members[index], "Vector4" if index < rows else "Projection"])
	var script := GDScript.new()
	script.source_code = "\n".join(body)
	script.reload()
	return [script, members]
