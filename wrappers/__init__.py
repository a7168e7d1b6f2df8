"""A game as an environment of your library: see `gdrl.wrappers.gym` and `gdrl.wrappers.sb3`."""

__all__: list[str] = []
