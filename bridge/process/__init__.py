"""Game processes: finding Godot, launching, logs, screens, cores, and cleaning up after them."""
