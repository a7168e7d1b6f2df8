"""Keeps the games that gdrl launches away from the developer's own user:// folder."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from gdrl.bridge.errors import ConfigError

#: Every episode compares these files with its own, so more would make each reset slow.
MAX_BYTES = 64 << 20
MAX_FILES = 2000
#: Godot's caches in user://, which the addon does not copy.
_CACHES = {"shader_cache", "vulkan", "logs", "objectdb_snapshots"}


def variables(home: Path) -> dict[str, str]:
    """The environment in which Godot keeps user:// under `home`, whatever addon a game has."""
    name = {"win32": "APPDATA", "darwin": "HOME"}.get(sys.platform, "XDG_DATA_HOME")
    own = {name: str(home), "GDRL_DATA_HOME": home.as_posix()}
    if name == "XDG_DATA_HOME":
        # Drivers and fonts are looked for there too.
        usual = os.environ.get(name) or os.path.expanduser("~/.local/share")
        others = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
        own["XDG_DATA_DIRS"] = f"{usual}:{others}"
    return own


def checked(folder: str | os.PathLike[str]) -> str:
    """Returns the absolute path of the folder that episodes take their files from."""
    path = Path(os.path.expanduser(folder)).absolute()
    if not path.is_dir():
        raise ConfigError(
            f"The user data {path} is not a folder.\nGive the folder that holds the saved game. "
            "In the editor, Project > Open User Data Folder shows the game's own."
        )
    count = size = 0
    for parent, subfolders, files in os.walk(path):
        subfolders[:] = set(subfolders) - _CACHES if parent == str(path) else subfolders
        count += len(files) + len(subfolders)
        size += sum(file.stat().st_size for name in files if (file := Path(parent, name)).exists())
        if count > MAX_FILES or size > MAX_BYTES:
            raise ConfigError(
                f"The user data {path} holds over {MAX_FILES} files or {MAX_BYTES >> 20} MB.\n"
                "Copy the saved game into a folder of its own, and give that."
            )
    return path.as_posix()
