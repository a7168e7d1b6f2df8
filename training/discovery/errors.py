"""The error that says which part of a game is unknown, and what to write."""

from __future__ import annotations

from gdrl.bridge.errors import ConfigError


class UndiscoveredError(ConfigError):
    """A part of the game could not be worked out."""

    def __init__(self, problem: str, example: str) -> None:
        super().__init__(
            f"{problem}\nWrite that part into a bot.yaml, and give it with --bot. gdrl finds the "
            f"rest. For example:\n{example}"
        )
