"""Holds the engine's side of the bridge, and its installers. Nothing here is public."""

__all__: list[str] = []
