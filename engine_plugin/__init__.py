"""The engine's side of the bridge, and the tools that put it in place. Nothing here is public."""

__all__: list[str] = []
