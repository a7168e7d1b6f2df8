"""Finds out how a game with no agent is played, by experiments on it."""
