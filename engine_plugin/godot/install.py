"""Puts a Godot editor and its export templates into gdrl's cache."""

from __future__ import annotations

import shutil
from pathlib import Path

from filelock import FileLock

from gdrl.bridge.errors import LaunchError
from gdrl.bridge.process import godot
from gdrl.engine_plugin.godot import debian, official


def install(mirror: str | None = None) -> Path:
    """Installs Godot if needed, and returns the editor. `mirror` replaces the release's URL."""
    editor, folder = godot.cached_editor(), godot.cache_folder() / "godot"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if (folder / "complete").exists() and godot.version_of(editor):
            return editor
        shutil.rmtree(folder, ignore_errors=True)
        try:
            _download_into(folder, mirror)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return editor


def _download_into(folder: Path, mirror: str | None) -> None:
    templates = folder / "templates"
    templates.mkdir(parents=True)
    # With this marker Godot keeps its data beside itself, and leaves the user's own alone.
    (folder / "_sc_").touch()
    if mirror is None and debian.is_this_system():
        debian.unpack(folder, templates)
    else:
        official.unpack(folder, templates, mirror or official.RELEASE)
    version = godot.version_of(godot.cached_editor())
    if not version:
        raise LaunchError(
            "The Godot that was fetched does not run on this machine.\n"
            "Install Godot 4 yourself, and set GODOT to its path."
        )
    home = folder / "editor_data" / "export_templates"
    home.mkdir(parents=True, exist_ok=True)
    templates.rename(home / version)
    (folder / "complete").touch()
