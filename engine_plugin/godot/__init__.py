"""Holds the Godot addon, and the code that installs it, installs Godot and exports games."""
