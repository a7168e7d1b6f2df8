"""Moves a project from the Godot RL Agents addon to gdrl's."""
