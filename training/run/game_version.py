"""Names a game's version after the contents of its files, so that runs can tell an edit."""

from __future__ import annotations

import contextlib
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from gdrl.bridge.process import project, scenes
from gdrl.bridge.process.launcher import Game, runs_in_godot
from gdrl.training.config.schema import EnvConfig

#: Its name among a config's `versions`.
KEY = "game"
UNKNOWN = "unknown"
_TEXT_SOURCES = (".godot", ".gd", ".cs", ".tscn", ".tres", ".gdshader", ".gdextension")
_BINARY_SOURCES = (".scn", ".res")
#: An import, an export or a run may write these into a project. They change no game.
_BY_PRODUCTS = (".import", ".uid", ".onnx")


def versions(env: EnvConfig, earlier: Mapping[str, str] | None) -> dict[str, str]:
    """A run that was resumed after an edit has each version that it trained on, in order."""
    seen = [] if earlier is None else earlier.get(KEY, UNKNOWN).split(", ")
    target = Path(env.path) if env.path else env.target()
    now = of(target, Path(env.user_data) if env.user_data else None) if target else UNKNOWN
    return {KEY: ", ".join(seen if seen[-1:] == [now] else [*seen, now])}


def of(target: Path, user_data: Path | None = None) -> str:
    digest = hashlib.sha256()
    groups = [_files_of(target)]
    if user_data:
        groups.append((user_data, [own for own in user_data.rglob("*") if own.is_file()]))
    for folder, files in groups:
        for path in sorted(files):
            with contextlib.suppress(OSError), path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").digest()
                digest.update(
                    path.relative_to(folder).as_posix().encode(errors="replace") + content
                )
    return digest.hexdigest()[:10]


def _files_of(target: Path) -> tuple[Path, list[Path]]:
    """The game's folder, and the files in it that make the game."""
    if not runs_in_godot(target):
        return target.parent, _script_files(target)
    folder = scenes.project_of(target) if scenes.is_scene_file(target) else target
    folder = folder.parent if folder.name == "project.godot" else folder
    if (folder / "project.godot").is_file():
        return folder, _project_files(folder)
    program = Path(Game.at(target).program[0])
    # A macOS bundle has its pack in Resources. A build with no pack has it embedded.
    bundle = program.parent.parent if program.parent.name == "MacOS" else None
    packs = [*bundle.glob("Resources/*.pck")] if bundle else [program.with_suffix(".pck")]
    return bundle or program.parent, [pack for pack in packs if pack.is_file()] or [program]


def _project_files(folder: Path) -> list[Path]:
    """Its scripts and scenes, the files that they name, and the others in those files' folders."""
    files = [own for own in project.files_in(folder) if own.suffix not in _BY_PRODUCTS]
    named: set[Path] = set()
    for text in (_text(own) for own in files if own.suffix in _TEXT_SOURCES):
        for name in re.findall(r"""res://([^"'\n]+)""", text):
            named |= {folder / name, (folder / name).parent} - {folder}
    return [
        own
        for own in files
        if own.suffix in _TEXT_SOURCES + _BINARY_SOURCES or not named.isdisjoint((own, own.parent))
    ]


def _script_files(script: Path) -> list[Path]:
    """A Python game or a profile, and the files beside it that it imports or names."""
    found, beside = [script], [own for own in script.parent.iterdir() if own.is_file()]
    for file in found:  # It grows on the way.
        text = _text(file) if file == script or file.suffix == ".py" else ""
        imported = re.findall(r"(?m)^\s*(?:from|import)\s+(\w+)", text)
        names = {*re.findall(r"[\w-]+\.\w+", text), *(f"{name}.py" for name in imported)}
        found += [own for own in beside if own.name in names and own not in found]
    return found


def _text(file: Path) -> str:
    with contextlib.suppress(OSError):
        return file.read_text(encoding="utf-8", errors="replace")
    return ""
