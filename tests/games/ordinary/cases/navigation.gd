extends "base.gd"
## Moves a navigation region at every tick, and observes how far behind the map is.

var region := NavigationRegion2D.new()


func _ready():
	region.navigation_polygon = NavigationPolygon.new()
	region.navigation_polygon.vertices = [
		Vector2(0, 0), Vector2(9, 0), Vector2(9, 9), Vector2(0, 9)
	]
	region.navigation_polygon.add_polygon([0, 1, 2, 3])
	add_child(region)


func tick():
	region.position.x = ticks * 10


func get_obs():
	var map := get_world_2d().navigation_map
	if NavigationServer2D.map_get_iteration_id(map) == 0:
		return {"behind": 0.0}
	return {
		"behind":
		region.position.x - NavigationServer2D.map_get_closest_point(map, Vector2(-5, 5)).x
	}
