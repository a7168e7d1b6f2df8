"""Holds the example games. Nothing here is public."""

__all__: list[str] = []
