extends RefCounted
## Draws the game's window for a trainer that asks to see it.


## Returns null if the game has no display.
static func draw() -> Image:
	if DisplayServer.get_name() == "headless":
		return null
	RenderingServer.force_draw(false)
	var image: Image = Engine.get_main_loop().root.get_texture().get_image()
	if image.get_format() != Image.FORMAT_RGB8:
		image.convert(Image.FORMAT_RGB8)
	return image
