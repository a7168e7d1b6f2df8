"""Manages game processes: it finds Godot, launches games, and cleans up after them."""
