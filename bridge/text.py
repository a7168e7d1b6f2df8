"""Makes text that a game chose safe to show."""

from __future__ import annotations

import re

_BREAKS_AND_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def one_line(text: object) -> str:
    """Spells out line breaks and control codes, so that a name cannot start a line of its own."""
    return _BREAKS_AND_CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))
