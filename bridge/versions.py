"""Compares the version of a game's addon with this gdrl's."""

from __future__ import annotations

import functools
import re


@functools.cache
def installed() -> str:
    from importlib.metadata import version

    return version("gdrl")


def mismatch(addon: str) -> str | None:
    """Says which of the two to update, unless they agree in their first two numbers."""
    theirs, ours = (list(map(int, re.findall(r"\d+", own)[:2])) for own in (addon, installed()))
    if theirs == ours:
        return None
    remedy = (
        "Update the addon with `gdrl addon install PROJECT`, and export any build again."
        if theirs < ours
        else "Update gdrl."
    )
    return f"The game has version {addon} of the addon, and this is gdrl {installed()}.\n{remedy}"
