"""Edits a project's text files in memory, and backs them up before they are written."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

BACKUP = "gdrl_backup"
TEXT_ENDINGS = (".gd", ".tscn", ".tres", ".godot", ".cfg", ".cs", ".csproj")


@dataclass(frozen=True, order=True)
class Note:
    """Tells the user of a change or a problem, at a line of a file."""

    file: str
    line: int
    text: str
    #: The user has something to mend, or to decide.
    is_problem: bool = False

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.text}"


class ProjectEdits:
    """Holds pending edits by path. Paths are relative to the project, with forward slashes."""

    def __init__(self, project: Path) -> None:
        self.project = project
        paths = _seen_by_godot(project)
        self.files = sorted(path.relative_to(project).as_posix() for path in paths)
        self.texts = {
            name: (project / name).read_bytes().decode(errors="surrogateescape")
            for name in self.files
            if name.endswith(TEXT_ENDINGS)
        }
        self.notes: set[Note] = set()
        self._originals = dict(self.texts)

    def note(self, file: str, at: int | None, text: str, is_problem: bool = False) -> None:
        """Adds a note at offset `at` of a file. No edit may add or remove a line before it."""
        line = 0 if at is None else self.texts[file].count("\n", 0, at) + 1
        self.notes.add(Note(file, line, text, is_problem))

    def changed(self) -> list[str]:
        return [name for name, text in self.texts.items() if text != self._originals.get(name)]

    def write(self) -> None:
        for name in self.changed():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            _replace(self.project / name, self.texts[name].encode(errors="surrogateescape"))


def back_up(project: Path, files: Iterable[Path]) -> None:
    """Copies files to the backup folder. The first copy stays if an install is run again."""
    for file in filter(Path.is_file, files):
        # Godot would take a second project.godot for a project of its own.
        name = file.relative_to(project).as_posix().replace("project.godot", "project.godot.txt")
        if not (copy := project / BACKUP / name).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            (project / BACKUP / ".gdignore").touch()
            _replace(copy, file.read_bytes())


def _replace(file: Path, content: bytes) -> None:
    part = file.with_name(f".{file.name}.part")
    try:
        part.write_bytes(content)
        os.replace(part, file)
    finally:
        part.unlink(missing_ok=True)


def _seen_by_godot(project: Path) -> Iterator[Path]:
    for folder, subfolders, files in os.walk(project):
        ignored = ".gdignore" in files or (Path(folder) != project and "project.godot" in files)
        subfolders[:] = [name for name in subfolders if not ignored and not name.startswith(".")]
        yield from (Path(folder, name) for name in files if not ignored)
