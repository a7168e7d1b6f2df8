"""Copies the addon into a project."""

from __future__ import annotations

import json
import logging
import re
import shutil
import sys
from pathlib import Path

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.process import project as projects
from gdrl.engine_plugin.godot import project_settings
from gdrl.engine_plugin.godot.migration.edits import BACKUP, back_up

_HERE = Path(__file__).parent
SOURCE = _HERE / "addons" / "gdrl"
STARTER = _HERE / "starter"
_PLUGIN = "editor_plugins/enabled", "res://addons/gdrl/plugin.cfg"

log = logging.getLogger("gdrl")


def project_folder(path: Path) -> Path:
    folder = path.absolute()
    folder = folder.parent if folder.name == "project.godot" else folder
    if not (folder / "project.godot").is_file():
        raise ConfigError(f"{folder} has no project.godot.\nGive the folder of a Godot 4 project.")
    if re.search(rb"^config_version=[0-4]\s", (folder / "project.godot").read_bytes(), re.M):
        raise ConfigError(f"{folder} is a Godot 3 project.\nConvert it in Godot 4 first.")
    return folder


def install(path: Path) -> Path:
    """Installs or updates the addon, and returns its folder."""
    project = project_folder(path)
    settings, target = project / "project.godot", project / "addons" / "gdrl"
    # Latin-1 maps bytes one to one, so all that is not edited stays exactly as it was.
    text = settings.read_bytes().decode("latin-1")
    if not project_settings.lists(text, *_PLUGIN):
        settings.write_bytes(project_settings.with_listed(text, *_PLUGIN).encode("latin-1"))
    copy_files(SOURCE, target)
    if _has_own_bot(project, text):
        node = target / "bot.gd"
        node.write_bytes(node.read_bytes().replace(b"class_name Bot", b"class_name GdrlBot"))
    _remove_stale_scripts(project, target)
    _add_script_templates(project)
    return target


def remember_python(project: Path) -> None:
    """Tells the editor's panel where this gdrl is, in a folder that stays on this machine."""
    (project / ".godot").mkdir(exist_ok=True)
    (project / ".godot" / "gdrl_python").write_text(sys.executable, encoding="utf-8")


def empty_folder(path: Path) -> Path:
    project = path.absolute()
    if project.is_file() or any(not file.name.startswith(".") for file in project.glob("*")):
        raise ConfigError(
            f"{project} is not an empty folder.\n"
            "Choose a new one, or equip a project of your own with gdrl addon install."
        )
    return project


def new_project(path: Path, source: Path) -> Path:
    project = empty_folder(path)
    copy_files(source, project)
    settings = project / "project.godot"
    name = json.dumps(project.name, ensure_ascii=False)
    settings.write_bytes(settings.read_bytes().replace(b'"starter"', name.encode()))
    install(project)
    return project


def _has_own_bot(project: Path, settings: str) -> bool:
    """Whether the game has a class or an autoload with the name of our Bot node."""
    ours = project / "addons" / "gdrl" / "bot.gd"
    scripts = (own for own in projects.files_in(project) if own.suffix == ".gd" and own != ours)
    declares = re.compile(rb"class_name +Bot\b").search
    is_class = any(declares(own.read_bytes()) for own in scripts if own.is_file())
    return is_class or re.search(r'(?m)^Bot *= *"\*', settings) is not None


def _remove_stale_scripts(project: Path, target: Path) -> None:
    """Moves an earlier version's scripts to the backup, since they may no longer parse."""
    scripts = target.rglob("*.gd")
    stale = [file for file in scripts if not (SOURCE / file.relative_to(target)).exists()]
    for script in stale:
        back_up(project, [script])
        script.unlink()
        script.with_suffix(".gd.uid").unlink(missing_ok=True)
    if stale:
        log.info("Moved %d script(s) of the earlier addon to %s", len(stale), project / BACKUP)


def _add_script_templates(project: Path) -> None:
    """Adds the templates that Extend Script offers, unless the user has their own."""
    for base in ("AIController2D", "AIController3D"):
        folder = project / "script_templates" / base
        if not folder.exists():
            copy_files(_HERE / "script_templates", folder)
            # A template is not a valid script, so Godot must not scan it.
            (folder / ".gdignore").touch()


def copy_files(source: Path, target: Path) -> None:
    """Copies what differs. Permissions stay behind, since an installed package may be read-only."""
    for file in source_files(source):
        copy = target / file.relative_to(source)
        # Godot completes an .import file, and would import again if it were put back.
        if not copy.is_file() or (file.suffix != ".import" and not _is_same(copy, file)):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _is_same(one: Path, other: Path) -> bool:
    return one.read_bytes() == other.read_bytes()


def source_files(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("*") if file.is_file())
    return sorted(file for file in files if ".godot" not in file.relative_to(folder).parts)
