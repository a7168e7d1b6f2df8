"""Searches a game for bugs, and proves each with a replay. Start reading at playtest.py."""
