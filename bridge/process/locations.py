"""Where people keep Godot, on each system."""

from __future__ import annotations

import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path

_STEAM = "steamapps/common/Godot Engine"
_FOLDERS = "~/Downloads", "~/Desktop", "~/Applications", "~/Godot"
_PATTERNS = {
    "win32": [
        *(
            f"{at}/{inner}Godot_v4*.exe"
            for at in (*_FOLDERS, "C:/Godot")
            for inner in ("", "Godot*/")
        ),
        "%LOCALAPPDATA%/Microsoft/WinGet/Packages/GodotEngine.*/Godot_v4*.exe",
        f"%ProgramFiles(x86)%/Steam/{_STEAM}/godot.windows.*.exe",
    ],
    "darwin": [
        *(f"{at}/Godot*.app" for at in ("/Applications", *_FOLDERS)),
        f"~/Library/Application Support/Steam/{_STEAM}/Godot.app",
    ],
    "linux": [
        *(f"{at}/{inner}Godot_v4*_linux.*" for at in _FOLDERS for inner in ("", "Godot*/")),
        f"~/.local/share/Steam/{_STEAM}/godot.*",
        "~/.local/share/flatpak/exports/bin/org.godotengine.Godot*",
        "/var/lib/flatpak/exports/bin/org.godotengine.Godot*",
    ],
}


def usual_editors() -> Iterator[Path]:
    """Yields what may be an editor, with the newest of each place first."""
    for pattern in _PATTERNS.get(sys.platform, ()):
        found = glob.glob(os.path.expandvars(os.path.expanduser(pattern)))
        # The console wrapper only starts the editor beside it.
        yield from (Path(own) for own in sorted(found, reverse=True) if "_console" not in own)
