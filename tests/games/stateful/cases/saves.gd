extends "base.gd"
## Resets itself, and saves the next level at each death.


func on_episode_begin():
	ticks = 0


func shown():
	return {"loaded": State.level, "saved": FileAccess.get_file_as_string("user://saves/level.txt")}


func die():
	State.save(1)
	State.lives -= 1
	print("LIVES ", State.lives)
	end_episode()
