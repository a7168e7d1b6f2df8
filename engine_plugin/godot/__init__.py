"""The Godot addon, and installing, equipping and exporting with Godot."""
