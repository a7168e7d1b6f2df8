"""The folder that a playtest writes, and that a later one goes on from."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.process.staging import PLAYTEST_MARK
from gdrl.training.playtest.finding_file import Stored
from gdrl.training.run.files import atomic_write, explained

HOME = Path("playtests")


class PlaytestFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.result = path, path / "result.json"
        self.archive, self.report = path / "archive.msgpack", path / "report.html"
        self.junit, self.findings, self.fixed = (
            path / "junit.xml",
            path / "findings",
            path / "fixed",
        )

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        mark = self.path / PLAYTEST_MARK
        if not (mark.exists() or self.archive.exists()):
            # Godot would ignore a whole project that got the .gdignore.
            others = (self.report, self.junit, self.result, self.path / "project.godot")
            if taken := next(filter(Path.exists, others), None):
                raise ConfigError(
                    f"{taken} is not from a playtest.\nChoose another folder with -o."
                )
        with explained(self.path):
            is_new = not (self.path.is_dir() and any(self.path.iterdir()))
            self.findings.mkdir(parents=True, exist_ok=True)
            mark.touch()
            if is_new:
                (self.path / ".gdignore").touch()
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise ConfigError(
                f"Another playtest is using {self.path}.\nChoose another with -o."
            ) from None
        with lock:
            yield

    def free_file(self, name: str) -> Path:
        return _free(self.findings / f"{name}.yaml")

    def write(self, file: Path, stored: Stored) -> None:
        with atomic_write(file) as written:
            written.write(stored.as_yaml().encode())

    def retire(self, file: Path) -> Path:
        """Moves a finding that no longer happens, which still serves as a test."""
        with explained(self.fixed):
            self.fixed.mkdir(exist_ok=True)
            return file.rename(_free(self.fixed / file.name))


def _free(file: Path) -> Path:
    numbered = (file.with_stem(f"{file.stem}-{number}") for number in itertools.count(2))
    return next(own for own in itertools.chain([file], numbered) if not own.exists())
