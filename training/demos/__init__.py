"""Recorded episodes: making them, replaying them and learning from them."""
