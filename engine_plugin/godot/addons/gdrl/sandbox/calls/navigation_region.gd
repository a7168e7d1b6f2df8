extends RefCounted
## Stands in for a navigation region, so that a bake on a thread ends with the frame that began it.

const STAND_IN := &"_gdrl_stand_in"

var _region: Node
var _is_due := false


static func of(receiver: Variant) -> Variant:
	if not (receiver is NavigationRegion2D or receiver is NavigationRegion3D):
		return receiver
	# The region holds it, since a Callable of one of its methods would not.
	if not receiver.has_meta(STAND_IN):
		receiver.set_meta(STAND_IN, new(receiver))
	return receiver.get_meta(STAND_IN)


func _init(region: Node) -> void:
	_region = region


func bake_navigation_mesh(on_thread: bool = true) -> void:
	if on_thread:
		_is_due = true
		_bake.call_deferred()
	else:
		_bake()


func bake_navigation_polygon(on_thread: bool = true) -> void:
	bake_navigation_mesh(on_thread)


func is_baking() -> bool:
	return _is_due


func _bake() -> void:
	_is_due = false
	if _region is NavigationRegion2D:
		_region.bake_navigation_polygon(false)
	else:
		_region.bake_navigation_mesh(false)
