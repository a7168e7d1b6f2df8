"""Writes what a command does as lines of JSON, for programs such as the editor's panel.

docs/events.md describes them.
"""

from __future__ import annotations

import json
import re
import sys
import threading
import time
from typing import Any, TextIO

from gdrl.bridge import versions

FORMAT = 1
PROGRESS_SECONDS = 0.5
_SCRIPT_LINE = re.compile(r"(res://[^:\n]+):(\d+)")

_stream: TextIO | None = None
_lock = threading.Lock()
_progress_due = 0.0


def begin() -> None:
    """Keeps stdout for events. All that is written for people goes to stderr from now on."""
    global _stream
    _stream, sys.stdout = sys.stdout, sys.stderr
    emit("version", gdrl=versions.installed(), format=FORMAT)


def emit(event: str, /, **fields: Any) -> None:
    """Does nothing without --events."""
    if _stream:
        with _lock:
            _stream.write(json.dumps({"event": event, **fields}, default=str) + "\n")


def message(level: str, text: str) -> None:
    lines = [{"file": file, "line": int(line)} for file, line in _SCRIPT_LINE.findall(text)]
    emit("message", level=level, text=text, locations=lines)


def is_progress_due() -> bool:
    """Is true at most twice a second, and never without --events."""
    global _progress_due
    if not _stream or (now := time.monotonic()) < _progress_due:
        return False
    _progress_due = now + PROGRESS_SECONDS
    return True
