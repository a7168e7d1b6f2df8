extends RefCounted
## Writes a script for a small dense layer, with a member for each block and no loop.
##
## Fetching a block from an array takes as long as multiplying by it, and a member is not fetched.
## The script depends on nothing but the layer's size.

## Beyond this, compiling would hold up loading.
const MAX_BLOCKS := 1024
## The compiler recurses for each term of a sum.
const MAX_GROUPS := 64


## Takes the blocks as dense.gd has them. Returns an object whose apply() does its apply_to_quads().
static func create(columns: Array[Array], bias: PackedVector4Array) -> RefCounted:
	var members := {}
	var body := PackedStringArray(["func apply(inputs: PackedVector4Array) -> PackedVector4Array:"])
	for group in columns.size():
		body.append("\tvar x%d: Vector4 = inputs[%d]" % [group, group])
	var sums := PackedStringArray()
	for row in bias.size():
		members["b%d" % row] = bias[row]
		sums.append("b%d" % row)
		for group in columns.size():
			members["w%d_%d" % [row, group]] = columns[group][row]
			sums[row] += " + w%d_%d * x%d" % [row, group, group]
	body.append("\treturn PackedVector4Array([%s])" % ", ".join(sums))
	for member: String in members:
		body.append("var %s: %s" % [member, type_string(typeof(members[member]))])
	var script := GDScript.new()
	script.source_code = "\n".join(body)
	script.reload()
	var layer: RefCounted = script.new()
	for member: String in members:
		layer.set(member, members[member])
	return layer
