"""Prepares a copy of a project that has no agent, so that the project itself never changes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from gdrl.bridge.process import godot, scenes, staging
from gdrl.bridge.process import project as projects
from gdrl.engine_plugin.godot import addon

_USES_SYNC = re.compile(rb"addons/(gdrl|godot_rl_agents)/sync\.gd|\bSync\.new\(|extends\s+Sync\b")
#: The editor would take seconds to load these, and the copy is never opened in one.
_FOR_EDITOR = ("editor", "icons", "plugin.gd", "plugin.cfg")
_MAY_USE_SYNC = (".tscn", ".scn", ".gd", ".cs", ".godot")
_TEXT_SOURCES = (".gd", ".tscn", ".tres", ".godot")
#: What cannot be searched for that word.
_OTHER_CODE = (".cs", ".gdextension", ".gdc")
#: Godot's physics wakes each worker thread at every tick, which costs more than they save.
_ONE_WORKER = b"[threading]\n\nworker_pool/max_threads=1\n"


def project_at(path: Path) -> Path | None:
    """The project that a path is, or whose scene it is. None for a build or another engine."""
    if scenes.is_scene_file(path):
        return scenes.project_of(path)
    folder = path.parent if path.name == "project.godot" else path
    return folder if (folder / "project.godot").is_file() else None


def has_sync(project: Path) -> bool:
    sources = (file for file in _own_files(project) if file.suffix in _MAY_USE_SYNC)
    return any(_USES_SYNC.search(file.read_bytes()) for file in sources)


def with_addon(path: Path) -> Path:
    """Returns the same path in a copy of its project that has the addon. A build stays itself."""
    if (project := project_at(path)) is None:
        return path
    copy = staging.staged_copy(addon.project_folder(project), "bot")
    with FileLock(copy.with_name("lock"), timeout=godot.TOOL_SECONDS):
        _put_addon(copy / "addons" / "gdrl")
        _limit_workers(project, copy)
    return copy / path.relative_to(project)


def _limit_workers(project: Path, copy: Path) -> None:
    override = copy / "override.cfg"
    if (project / override.name).exists():
        return
    if any(map(_may_need_workers, _own_files(project))):
        if override.exists():
            override.unlink()
            godot.forget_import(copy)
    elif not override.exists():
        override.write_bytes(_ONE_WORKER)


def _may_need_workers(file: Path) -> bool:
    """A task of the game's could hold the only worker, and physics would wait for it for ever."""
    if file.suffix in _TEXT_SOURCES:
        return b"thread" in file.read_bytes().lower()
    return file.suffix in _OTHER_CODE


def _own_files(project: Path) -> Iterator[Path]:
    for file in projects.files_in(project):
        if file.relative_to(project).parts[:2] != ("addons", "gdrl") and file.is_file():
            yield file


def _put_addon(target: Path) -> None:
    """Writes only what differs, since each change has the project imported again."""
    files = {file.relative_to(addon.SOURCE): file for file in addon.source_files(addon.SOURCE)}
    is_installed = (target / "plugin.cfg").exists()
    for old in target.rglob("*.gd"):
        if old.relative_to(target) not in files:
            old.unlink()
    for name, file in files.items():
        # The game may have a class of that name itself.
        content = file.read_bytes().replace(b"class_name Bot\n", b"\n")
        copy = target / name
        is_wanted = name.parts[0] not in _FOR_EDITOR or is_installed
        if is_wanted and not (copy.is_file() and _is_current(copy, content)):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)


def _is_current(copy: Path, content: bytes) -> bool:
    """Godot completes an .import file, and would import again if it were put back."""
    return copy.suffix == ".import" or copy.read_bytes() == content
