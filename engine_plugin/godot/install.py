"""Puts a Godot editor and its export templates into gdrl's cache."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from filelock import FileLock

from gdrl.bridge.errors import ConfigError, LaunchError
from gdrl.bridge.process import godot
from gdrl.engine_plugin.godot import debian, official


def install(mirror: str | None = None, version: str | None = None) -> Path:
    """Installs Godot if needed, and returns the editor. `mirror` replaces the release's URL.

    A `version` gets a folder of its own, beside the default one.
    """
    if version is not None and not re.fullmatch(r"4\.([5-9]|\d\d)(\.\d+)?", version):
        raise ConfigError(
            f'"{version}" is no Godot that gdrl can use.\nGive 4.5 or later, as in 4.5.1.'
        )
    # Godot names a first release 4.7, not 4.7.0.
    version = version and version.removesuffix(".0")
    folder = godot.cache_folder() / (f"godot-{version}" if version else "godot")
    editor = godot.cached_editor(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if (folder / "complete").exists() and godot.version_of(editor):
            return editor
        shutil.rmtree(folder, ignore_errors=True)
        try:
            _download_into(folder, mirror, version)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return editor


def _download_into(folder: Path, mirror: str | None, wanted: str | None) -> None:
    templates = folder / "templates"
    templates.mkdir(parents=True)
    # With this marker Godot keeps its data beside itself, and leaves the user's own alone.
    (folder / "_sc_").touch()
    if mirror is None and wanted is None and debian.is_this_system():
        debian.unpack(folder, templates)
    else:
        official.unpack(
            folder, templates, mirror, f"{wanted}-stable" if wanted else official.VERSION
        )
    version = godot.version_of(godot.cached_editor(folder))
    if not version:
        raise LaunchError(
            "The Godot that was fetched does not run on this machine.\n"
            "Install Godot 4 yourself, and set GODOT to its path."
        )
    home = folder / "editor_data" / "export_templates"
    home.mkdir(parents=True, exist_ok=True)
    templates.rename(home / version)
    (folder / "complete").touch()
