"""Turns the ways that people name a Godot scene into the path that the game knows it by."""

from __future__ import annotations

import difflib
import posixpath
from pathlib import Path

from gdrl.bridge.errors import LaunchError

SUFFIXES = (".tscn", ".scn")
_SCHEME = "res://"


def is_scene_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def project_of(scene: Path) -> Path:
    """Returns the project folder that holds a scene's file."""
    for folder in scene.parents:
        if (folder / "project.godot").is_file():
            return folder
    if not scene.exists():
        raise LaunchError(f"{scene} does not exist.\nCheck the scene's path.")
    raise LaunchError(f"{scene} is in no Godot project.\nNo folder above it has a project.godot.")


def resource_path(scene: str, project: Path | None) -> str:
    """Returns the res:// path of a scene. In a project, it also checks that the scene exists."""
    if scene.startswith("uid://"):
        return scene
    if project:
        # A shell completes the path from the working folder.
        files = (file.resolve() for file in (project / scene, Path(scene)) if file.is_file())
        if file := next((one for one in files if one.is_relative_to(project.resolve())), None):
            scene = file.relative_to(project.resolve()).as_posix()
    relative = posixpath.normpath(scene.removeprefix(_SCHEME).replace("\\", "/"))
    if not is_scene_file(Path(relative)):
        relative += SUFFIXES[0]
    if project and not (project / relative).is_file():
        raise LaunchError(f"{project} has no scene {_SCHEME}{relative}.{_hint(relative, project)}")
    return _SCHEME + relative


def _hint(relative: str, project: Path) -> str:
    by_name = {file.name: file for file in sorted(project.rglob("*.tscn"))}
    nearest = difflib.get_close_matches(posixpath.basename(relative), by_name, 1, 0)
    found = (by_name[name].relative_to(project).as_posix() for name in nearest)
    return "".join(f"\nDid you mean {_SCHEME}{path}?" for path in found)
