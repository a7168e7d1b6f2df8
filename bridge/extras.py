"""Says how to add one of gdrl's extras to the environment that is running."""

from __future__ import annotations

import importlib.util
import re
import sys

from gdrl.bridge.shell import command


def install_command(extra: str) -> str:
    """It names the extra's packages, so it needs neither a clone nor a download of gdrl."""
    from importlib.metadata import requires

    marker = re.compile(rf"""(.*?)\s*; extra == ["']{extra}["']""")
    packages = [f'"{own[1]}"' for own in map(marker.fullmatch, requires("gdrl") or ()) if own]
    # An environment that uv has made has no pip.
    if importlib.util.find_spec("pip"):
        start = command(sys.executable, "-m", "pip", "install")
    else:
        start = command("uv", "pip", "install", "--python", sys.executable)
    return " ".join([start, *packages])
