"""Makes text that a game chose safe to show."""

from __future__ import annotations

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Has a question mark for each control code but line breaks and tabs."""
    return _CONTROLS.sub("?", str(text).replace("\r\n", "\n"))


def one_line(text: object) -> str:
    """Also spells out line breaks, so that a name cannot start a line of its own."""
    return printable(text).replace("\n", "\\n")
