"""The connection to running games. Only `gdrl.bridge.errors` is public."""

__all__: list[str] = []
