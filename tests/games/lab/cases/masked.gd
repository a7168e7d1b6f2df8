extends "guess.gd"
## The choice after the right one is forbidden, and would pay best. params.mask replaces the mask.


func get_action_mask():
	var mask := [true, true, true]
	mask[(card + 1) % 3] = false
	return params.get("mask", {"pick": mask})


func set_action(action):
	var illegal = action["pick"] == (card + 1) % 3
	record_stat("illegal", float(illegal))
	reward += 5.0 * float(illegal)
	super(action)
