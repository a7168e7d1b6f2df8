"""Rewards that the learner makes for itself, beside those of the game."""
