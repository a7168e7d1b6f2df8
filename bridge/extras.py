"""Says how to add one of gdrl's extras to the environment that is running."""

from __future__ import annotations

import importlib.util
import re
import sys


def install_command(extra: str) -> str:
    """It names the extra's packages, so it needs neither a clone nor a download of gdrl."""
    from importlib.metadata import requires

    marker = re.compile(rf"""(.*?)\s*; extra == ["']{extra}["']""")
    packages = [f'"{own[1]}"' for own in map(marker.fullmatch, requires("gdrl") or ()) if own]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # An environment that uv has made has no pip.
    has_pip = importlib.util.find_spec("pip")
    start = f"{python} -m pip install" if has_pip else f"uv pip install --python {python}"
    return " ".join([start, *packages])
