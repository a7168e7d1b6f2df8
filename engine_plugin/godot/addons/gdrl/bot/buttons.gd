extends RefCounted
## Finds and clicks the parts of a game's interface that take a click.

const _VirtualDevice := preload("../input/virtual_device.gd")


static func takes_clicks(node: Node) -> bool:
	if node is BaseButton:
		return node is not LinkButton
	if node is not Control or node.mouse_filter == Control.MOUSE_FILTER_IGNORE:
		return false
	return node.has_method("_gui_input") or ["gui_input", "mouse_entered"].any(_is_heard.bind(node))


static func is_offered(control: Control) -> bool:
	if not control.is_visible_in_tree() or control.get("disabled") or not control.can_process():
		return false
	if control.get_window() != null and not control.get_window().visible:
		return false
	return control.get_viewport_rect().has_point(_middle_of(control))


## What a person reads on it, after its name.
static func caption_of(control: Control) -> String:
	var texts := [control] + control.find_children("*", "Label", true, false)
	texts = texts.map(func(one: Node) -> String: return one.get("text") if one.get("text") else "")
	return " ".join([str(control.name).capitalize()] + texts).strip_edges()


static func click(control: Control) -> void:
	if control is BaseButton:
		# These work wherever the window and the person's mouse are.
		control.button_down.emit()
		control.button_pressed = not control.button_pressed
		control.pressed.emit()
		control.button_up.emit()
	else:
		control.mouse_entered.emit()
		_VirtualDevice.click(_middle_of(control))


static func _middle_of(control: Control) -> Vector2:
	return control.get_global_transform_with_canvas() * (control.size / 2.0)


static func _is_heard(signal_name: String, control: Control) -> bool:
	var is_scripted := func(connection: Dictionary) -> bool:
		var listener: Object = connection.callable.get_object()
		return listener != null and listener.get_script() != null
	return control.get_signal_connection_list(signal_name).any(is_scripted)
