"""Reads what a Godot project needs of an editor, and what an import has left undone."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

#: The files that can name another, and so need it.
_USERS = (".tscn", ".tres", ".gd", ".godot")
_BLENDER = (
    "Godot imports such files with Blender, and imports nothing else while it lacks that. Install "
    "Blender, set its path under FileSystem > Import > Blender in your editor's settings, and open "
    "the project there once. Or export the models as .glb, and move the .blend files elsewhere."
)


def files_in(project: Path) -> Iterator[Path]:
    """Yields the files that Godot scans."""
    for folder, subfolders, files in os.walk(project):
        ignored = ".gdignore" in files
        subfolders[:] = [name for name in subfolders if not ignored and not name.startswith(".")]
        yield from () if ignored else (Path(folder, name) for name in files)


def godot_version(project: Path) -> str:
    """Returns the version that last saved it, such as 4.6, or "" if it does not say."""
    found = re.search(r'(?m)^config/features\s*=.*?"(\d+\.\d+)"', _text(project / "project.godot"))
    return found[1] if found else ""


def csharp_script(project: Path) -> str | None:
    """Returns one C# script that the game uses. Godot RL Agents has some that no game needs."""
    scripts = (own for own in files_in(project) if own.suffix == ".cs")
    return _first_used(project, [own for own in scripts if "godot_rl_agents" not in own.parts])


def import_problem(project: Path, output: str) -> str | None:
    """Names a file that the game would lack, with the remedy. `output` is that of the import."""
    files = list(files_in(project))
    for model in (own for own in files if own.suffix == ".blend" and "Blender path" in output):
        results = re.findall(r'(?m)^path="res://(.*)"', _text(_sidecar(model, ".import")))
        if not any((project / own).exists() for own in results):
            return f"{_resource_path(project, model)} could not be imported.\n{_BLENDER}"
    records = (own for own in files if own.suffix == ".import")
    failed = [own.with_suffix("") for own in records if re.search("(?m)^valid=false", _text(own))]
    if used := _first_used(project, [own for own in failed if own.exists()]):
        return (
            f"{used} could not be imported, and the game uses it.\nOpen the project in the editor "
            "to see why. If the file is in Git LFS, run: git lfs pull"
        )
    return None


def _first_used(project: Path, files: Iterable[Path]) -> str | None:
    names: dict[str, str] = {}
    for file in files:
        ids = _text(_sidecar(file, ".uid")) + _text(_sidecar(file, ".import"))
        path = _resource_path(project, file)
        names |= dict.fromkeys([path, *re.findall(r"uid://\w+", ids)], path)
    for user in files_in(project) if names else ():
        text = _text(user) if user.suffix in _USERS else ""
        for name in re.findall(r"""((?:res|uid)://[^"'\n]+)["']""", text):
            if name in names:
                return names[name]
    return None


def _resource_path(project: Path, file: Path) -> str:
    return f"res://{file.relative_to(project).as_posix()}"


def _sidecar(file: Path, suffix: str) -> Path:
    return file.with_name(file.name + suffix)


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
