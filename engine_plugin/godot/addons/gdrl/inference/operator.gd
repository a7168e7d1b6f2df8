extends RefCounted
## The base class of operators, each of which runs one node of a graph with fixed shapes. Subclasses
## set the output's shape in [method prepare], and its data in [method run].

const _Tensor := preload("tensor.gd")

var op: String
## An optional input that was left out is null.
var inputs: Array[_Tensor]
var attributes: Dictionary
var output := _Tensor.new()


## Checks the inputs and sets the output's shape. Returns what it cannot do with them, or "".
func prepare() -> String:
	return ""


func run() -> void:
	pass


func input(index: int) -> _Tensor:
	return inputs[index] if index < inputs.size() else null


## Reads a list that newer opsets give as an input and older ones as an attribute.
func integers(index: int, attribute: String, default: Array[int] = []) -> Array[int]:
	if input(index) != null:
		return input(index).integers()
	return attributes[attribute] if attributes.get(attribute) is Array else default


func number(attribute: String, default: float) -> float:
	var value: Variant = attributes.get(attribute)
	return value if value is float or value is int else default


func has_constants_from(first: int) -> bool:
	return inputs.slice(first).all(func(one: _Tensor) -> bool: return one == null or one.constant)


## Turns a negative axis into one that counts from the front. -1 if there is no such axis.
static func axis_of(axis: int, rank: int) -> int:
	return posmod(axis, rank) if axis >= -rank and axis < rank else -1
