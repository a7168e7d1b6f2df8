extends "operator.gd"
## Runs the operators whose result follows from shapes alone, and so is known at load.

const OPS: Array[String] = ["Shape", "ConstantOfShape"]


func prepare() -> String:
	output.constant = true
	if op == "Shape":
		var sizes := inputs[0].shape.slice(int(number("start", 0)), int(number("end", 1 << 30)))
		output.shape = [sizes.size()]
		output.data = PackedFloat32Array(sizes)
		return ""
	output.shape = inputs[0].integers()
	if not has_constants_from(0) or output.size() < 0:
		return "a shape that varies, or is too large"
	var value: Variant = attributes.get("value")
	output.data.resize(output.size())
	output.data.fill(value.data[0] if value is _Tensor and value.data else 0.0)
	return ""
