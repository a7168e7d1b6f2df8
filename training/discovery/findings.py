"""A line of a description, with its evidence."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gdrl.bridge.errors import ConfigError


@dataclass(frozen=True)
class Line:
    value: Any
    evidence: str = ""
    #: Why it may be wrong, and what else it could be.
    doubt: str = ""


class UndiscoveredError(ConfigError):
    """A part of the game could not be worked out."""

    def __init__(self, problem: str, example: str) -> None:
        super().__init__(
            f"{problem}\nWrite that part into a bot.yaml, and give it with --bot. gdrl finds the "
            f"rest. For example:\n{example}"
        )
