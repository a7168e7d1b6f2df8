@tool
extends Control
## Draws named curves over a shared axis, with their latest values as a legend.

const MOST_CURVES := 9
## Beyond this, every other point of a curve is dropped.
const MOST_POINTS := 600
const HUES: Array[float] = [0.58, 0.09, 0.36, 0.95, 0.76, 0.15, 0.48, 0.02, 0.68]

## What it says while it has no curve.
var placeholder := ""
var plot_height := 110.0
## By name: the points that are kept. The last is always the latest.
var curves := {}

## By name: how many values the curve has been given, and how many stand for one point.
var _counts := {}
var _strides := {}


## Writes a number in a few characters, such as 0.25, 12.3 or 150k.
static func short(value: float) -> String:
	if not is_finite(value):
		return str(value)
	if absf(value) >= 1e6:
		return short(value / 1e6) + "M"
	if absf(value) >= 1e4:
		return short(value / 1e3) + "k"
	var decimals := 0 if absf(value) >= 100.0 else (1 if absf(value) >= 10.0 else 2)
	return String.num(value, 4 if absf(value) < 0.1 else decimals).trim_suffix(".0")


func clear() -> void:
	curves = {}
	_counts = {}
	_strides = {}
	update_minimum_size()
	queue_redraw()


## Adds a point to each named curve. The first curve that it is given is drawn boldest.
func add(x: float, values: Dictionary) -> void:
	for curve: String in values:
		if not curves.has(curve) and curves.size() < MOST_CURVES:
			curves[curve] = []
			_counts[curve] = 0
			_strides[curve] = 1
			update_minimum_size()
		if curves.has(curve) and is_finite(values[curve]):
			_extend(curve, Vector2(x, values[curve]))
	queue_redraw()


func _extend(curve: String, point: Vector2) -> void:
	var points: Array = curves[curve]
	if points and (_counts[curve] - 1) % _strides[curve] != 0:
		points.pop_back()
	points.append(point)
	_counts[curve] += 1
	if points.size() > MOST_POINTS:
		curves[curve] = range(0, points.size(), 2).map(func(at: int) -> Vector2: return points[at])
		_strides[curve] *= 2


func _get_minimum_size() -> Vector2:
	return Vector2(0, plot_height + (1 + curves.size()) * _line_height())


func _draw() -> void:
	var text := get_theme_color("font_color", "Label")
	var faint := Color(text, 0.6)
	var plot := Rect2(0, 0, size.x, plot_height)
	draw_rect(plot, Color(text, 0.06))
	var bounds := _bounds()
	if not bounds.has_area():
		_write(placeholder, (plot_height - _line_height()) / 2, faint, HORIZONTAL_ALIGNMENT_CENTER)
		return
	var inner := plot.grow_individual(-2, -_line_height(), -2, -_line_height())
	var to_screen := func(point: Vector2) -> Vector2:
		var share := (point - bounds.position) / bounds.size
		return inner.position + Vector2(share.x, 1.0 - share.y) * inner.size
	var zero: float = to_screen.call(Vector2.ZERO).y
	draw_line(Vector2(0, zero), Vector2(size.x, zero), Color(text, 0.2))
	var names := curves.keys()
	for index: int in range(names.size() - 1, -1, -1):
		var points: Array = curves[names[index]]
		var colour := Color.from_ok_hsl(HUES[index], 0.85, 0.7 if text.v > 0.5 else 0.48)
		if points.size() > 1:
			var width := _line_height() / (10.0 if index == 0 else 18.0)
			draw_polyline(points.map(to_screen), colour, width, true)
		var top := plot_height + (1 + index) * _line_height()
		_write(names[index], top, colour, HORIZONTAL_ALIGNMENT_LEFT, 0.75)
		_write(short(points[-1].y) if points else "", top, text, HORIZONTAL_ALIGNMENT_RIGHT)
	_write(" " + short(bounds.end.y), 0, faint)
	if bounds.position.y < 0.0:
		_write(" " + short(bounds.position.y), plot_height - _line_height(), faint)
	_write(short(bounds.position.x), plot_height, faint)
	_write(short(bounds.end.x) + " steps", plot_height, faint, HORIZONTAL_ALIGNMENT_RIGHT)


## Returns what the axes span, which always includes a value of 0. It has no area without points.
func _bounds() -> Rect2:
	var low := Vector2(INF, 0)
	var high := Vector2(-INF, 0)
	for points: Array in curves.values():
		for point: Vector2 in points:
			low = low.min(point)
			high = high.max(point)
	if low.x > high.x:
		return Rect2()
	return Rect2(low, Vector2(maxf(high.x - low.x, 1.0), high.y - low.y if high.y > low.y else 1.0))


func _write(
	words: String,
	top: float,
	colour: Color,
	alignment: HorizontalAlignment = HORIZONTAL_ALIGNMENT_LEFT,
	share: float = 1.0
) -> void:
	var font := get_theme_font("font", "Label")
	var font_size := get_theme_font_size("font_size", "Label")
	var baseline := Vector2(0, top + font.get_ascent(font_size))
	draw_string(font, baseline, words, alignment, size.x * share, font_size, colour)


func _line_height() -> float:
	return get_theme_font("font", "Label").get_height(get_theme_font_size("font_size", "Label"))
