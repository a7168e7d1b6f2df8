"""Prepares a copy of a project that has no agent, so that the project itself never changes."""

from __future__ import annotations

import re
from pathlib import Path

from filelock import FileLock

from gdrl.bridge.process import godot, scenes, staging
from gdrl.bridge.process import project as projects
from gdrl.engine_plugin.godot import addon

_USES_SYNC = re.compile(rb"addons/(gdrl|godot_rl_agents)/sync\.gd|\bSync\.new\(|extends\s+Sync\b")
_MAY_USE_SYNC = (".tscn", ".scn", ".gd", ".cs", ".godot")


def project_at(path: Path) -> Path | None:
    """The project that a path is, or whose scene it is. None for a build or another engine."""
    if scenes.is_scene_file(path):
        return scenes.project_of(path)
    folder = path.parent if path.name == "project.godot" else path
    return folder if (folder / "project.godot").is_file() else None


def has_sync(project: Path) -> bool:
    return any(
        _USES_SYNC.search(file.read_bytes())
        for file in projects.files_in(project)
        if file.suffix in _MAY_USE_SYNC
        and file.relative_to(project).parts[:2] != ("addons", "gdrl")
        and file.is_file()
    )


def with_addon(path: Path) -> Path:
    """Returns the same path in a copy of its project that has the addon. A build stays itself."""
    if (project := project_at(path)) is None:
        return path
    copy = staging.staged_copy(addon.project_folder(project), "bot")
    with FileLock(copy.with_name("lock"), timeout=godot.TOOL_SECONDS):
        addon.install(copy)
    return copy / path.relative_to(project)
