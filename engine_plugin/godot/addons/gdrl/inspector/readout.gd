extends Control
## Draws an agent's last decision: its actions, and the observations that they followed from.

const _LineChart := preload("line_chart.gd")
const _Pictures := preload("../spaces/pictures.gd")
const _Probe := preload("probe.gd")
const _Space := preload("../spaces/space.gd")

const ACCENT := Color(0.44, 0.73, 0.98)
const NEGATIVE := Color(0.98, 0.6, 0.4)
const TEXT := Color(0.9, 0.9, 0.9)
const FAINT := Color(0.9, 0.9, 0.9, 0.55)
const TRACK := Color(1, 1, 1, 0.07)
const LINE := 17.0
const STRIP := 26.0
const PICTURE := Vector2(240, 144)
const PER_LINE := 5
## An observation of up to this many values is also written out.
const MOST_WRITTEN := 20
const MOST_BARS := 128
const MOST_ROWS := 16

var probe: _Probe

var _top := 0.0
## A texture must outlive the frame that draws it.
var _textures: Array[CanvasTexture] = []


## The height is not set while drawing, since a scroll bar could then come and go without end.
func _process(_delta: float) -> void:
	custom_minimum_size.y = _top
	queue_redraw()


func _draw() -> void:
	_top = 0.0
	_textures = []
	if probe != null and probe.spaces != null:
		_heading("Actions")
		for space in probe.spaces.actions:
			if space.choices > 0:
				_draw_choices(space)
			else:
				_draw_continuous(space)
		_heading("Observations")
		for space in probe.spaces.observations:
			if space.is_picture:
				_draw_picture(space, probe.observation[space.key])
			else:
				_draw_numbers(space.key, Array(probe.observation[space.key]))


func _draw_choices(space: _Space) -> void:
	var chances := probe.probabilities(space.key)
	var values := [] if probe.are_logits else Array(probe.scores.get(space.key, []))
	var mask: PackedByteArray = probe.masks.get(space.key, PackedByteArray())
	var chosen: Variant = probe.action.get(space.key)
	_row(space.key, "probability" if chances else ("advantage" if values else ""), FAINT)
	for choice in space.choices:
		var is_chosen: bool = (chosen is int or chosen is float) and chosen == choice
		if choice >= MOST_ROWS and not is_chosen:
			continue
		var share := float(is_chosen)
		var figure := ""
		if chances:
			share = chances[choice]
			figure = "%d%%" % roundi(100.0 * share)
		elif values:
			share = inverse_lerp(values.min(), values.max() + 1e-9, values[choice])
			figure = _LineChart.short(values[choice] - values.max())
		var is_masked := not mask.is_empty() and mask[choice] == 0
		_bar(0.0, 0.0 if is_masked else share, Color(ACCENT, 0.55 if is_chosen else 0.2))
		var label := ("» " if is_chosen else "   ") + _name_of(space.key, choice)
		_row(label, "masked" if is_masked else figure, FAINT if is_masked else TEXT)


func _draw_continuous(space: _Space) -> void:
	var values: Variant = probe.action.get(space.key)
	_row(space.key, "", FAINT)
	for index in mini(space.width, MOST_ROWS):
		var value: Variant = (
			values[index] if typeof(values) >= TYPE_ARRAY and index < len(values) else null
		)
		var is_known := value is float or value is int
		var bounds := space.bounds_at(index)
		var zero := clampf(inverse_lerp(bounds.x, bounds.y, 0.0), 0.0, 1.0)
		var share := clampf(inverse_lerp(bounds.x, bounds.y, value), 0, 1) if is_known else zero
		_bar(zero, share, Color(ACCENT, 0.55))
		_row("   %d" % index, _LineChart.short(value) if is_known else "", TEXT)


func _draw_numbers(key: String, values: Array) -> void:
	if values.size() <= 2:
		_row(key, "   ".join(values.map(_LineChart.short)), TEXT)
		return
	var span := "%s to %s" % [_LineChart.short(values.min()), _LineChart.short(values.max())]
	_row("%s (%d)" % [key, values.size()], span, TEXT)
	draw_rect(Rect2(0, _top, size.x, STRIP), TRACK)
	var reach := maxf(1.0, maxf(values.max(), -values.min()))
	var count := mini(values.size(), MOST_BARS)
	var width := size.x / count
	for index in count:
		@warning_ignore("integer_division")
		var part := values.slice(index * values.size() / count, (index + 1) * values.size() / count)
		var value: float = part.max() if part.max() >= -part.min() else part.min()
		if is_finite(value / reach):
			var height := -value / reach * STRIP / 2
			var bar := Rect2(index * width, _top + STRIP / 2, maxf(width - 1, 1), height)
			draw_rect(bar.abs(), ACCENT if value > 0.0 else NEGATIVE)
	_top += STRIP
	if values.size() <= MOST_WRITTEN:
		_write_values(values)


func _write_values(values: Array) -> void:
	var width := size.x / PER_LINE
	for start in range(0, values.size(), PER_LINE):
		for index in mini(PER_LINE, values.size() - start):
			var text := "%.2f" % values[start + index]
			_write(text, index * width, width, HORIZONTAL_ALIGNMENT_RIGHT, FAINT)
		_top += LINE


## Of stacked frames it shows the newest.
func _draw_picture(space: _Space, bytes: PackedByteArray) -> void:
	var sides := Vector2i(space.shape[-2], space.shape[-3])
	var newest := bytes.slice(-sides.x * sides.y * space.shape[-1])
	var format: Image.Format = _Pictures.CHANNELS.find_key(space.shape[-1])
	var image := Image.create_from_data(sides.x, sides.y, false, format, newest)
	_textures.append(CanvasTexture.new())
	_textures[-1].diffuse_texture = ImageTexture.create_from_image(image)
	_textures[-1].texture_filter = TEXTURE_FILTER_NEAREST
	_row(space.key, "%d x %d" % [sides.x, sides.y], TEXT)
	var shown := Vector2(sides) * minf(PICTURE.x / sides.x, PICTURE.y / sides.y)
	draw_texture_rect(_textures[-1], Rect2(Vector2((size.x - shown.x) / 2, _top), shown), false)
	_top += shown.y


func _name_of(key: String, choice: int) -> String:
	var inputs := probe.agent.actuator.inputs
	if inputs == null or not inputs.choices.has(key):
		return str(choice)
	return "none" if choice == 0 else str(inputs.choices[key][choice - 1])


func _heading(text: String) -> void:
	_top += 6.0
	_row(text, "", ACCENT)


func _bar(from: float, to: float, colour: Color) -> void:
	draw_rect(Rect2(0, _top, size.x, LINE - 1), TRACK)
	if is_finite(to - from):
		draw_rect(Rect2(from * size.x, _top, (to - from) * size.x, LINE - 1).abs(), colour)


func _row(left: String, right: String, colour: Color) -> void:
	_write(left, 0.0, size.x * 0.6, HORIZONTAL_ALIGNMENT_LEFT, colour)
	_write(right, 0.0, size.x - 2, HORIZONTAL_ALIGNMENT_RIGHT, colour)
	_top += LINE


func _write(text: String, x: float, width: float, side: HorizontalAlignment, colour: Color) -> void:
	var font_size := get_theme_default_font_size()
	var at := Vector2(x, _top + font_size + 0.5)
	draw_string(get_theme_default_font(), at, text, side, width, font_size, colour)
