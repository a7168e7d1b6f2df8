"""Writing that never leaves half a file."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

from gdrl.bridge.errors import GdrlError

PARTIAL_FILES = ".*.part"
RETRY_PAUSES = 0.05, 0.1, 0.25, 0.5, 1, 2

_Result = TypeVar("_Result")


class DiskError(GdrlError):
    """A file could not be written."""


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """What is written takes the place of `path` only once all of it is on disk."""
    partial = path.with_name(PARTIAL_FILES.replace("*", path.name))
    try:
        with explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _with_retries(lambda: os.replace(partial, path))
        _sync_folder(path.parent)
    finally:
        discard(partial)


def append(path: Path, content: bytes) -> None:
    with explained(path):
        path.parent.mkdir(exist_ok=True)
        with _with_retries(lambda: path.open("ab")) as file:
            file.write(content)


def safe_file_name(name: str) -> str:
    """For a name that a game chose, which may hold anything."""
    return re.sub(r"[^\w-]", "_", name)[:40]


def discard(path: Path) -> None:
    """Windows keeps a file that another program has open, which is no reason to stop."""
    with contextlib.suppress(OSError):
        path.unlink()


def _with_retries(attempt: Callable[[], _Result]) -> _Result:
    """Windows refuses a file while a virus scanner or Godot is reading it, which soon passes."""
    for pause in RETRY_PAUSES if sys.platform == "win32" else ():
        with contextlib.suppress(PermissionError):
            return attempt()
        time.sleep(pause)
    return attempt()


def _sync_folder(folder: Path) -> None:
    """So that a power cut cannot undo the rename. Windows cannot open a folder."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Is it read-only, or open in another program?"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            remedy = "What was saved before is whole. Make room, and a run goes on with --resume."
        raise DiskError(f"Cannot write {path}: {error.strerror}.\n{remedy}") from None
