"""Output. Nothing that a game or a user wrote is ever read as markup or as a control code."""

from __future__ import annotations

import logging
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from gdrl.training.findings import Finding

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LEVEL_STYLES = {"ok": "green", "warning": "bold yellow", "fault": "bold red"}

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def printable(text: object) -> str:
    return _CONTROLS.sub("?", str(text).replace("\r\n", "\n"))


def say(text: str = "", style: str = "") -> None:
    out.print(Text(printable(text), style))


def facts(rows: dict[str, object]) -> None:
    width = max(map(len, rows))
    for name, value in rows.items():
        out.print(Text.assemble((printable(f"  {name:<{width}}  "), "dim"), printable(value)))


def verdicts(findings: Sequence[Finding]) -> None:
    width = max(len(finding.subject) for finding in findings)
    for finding in findings:
        level = (f"{finding.level:<9}", _LEVEL_STYLES[finding.level])
        first, *more = printable(f"{finding.text}\n{finding.remedy}".strip()).split("\n")
        out.print(Text.assemble(level, f"{finding.subject:<{width}}  ", first))
        for line in more:
            out.print(Text(" " * (width + 11) + line, "dim"))


def complain(problem: object, label: str = "Error", colour: str = "red") -> None:
    err.print(Text.assemble((f"{label}: ", f"bold {colour}"), printable(problem)))


def command(*words: str | Path) -> str:
    """As it is typed in this system's shell."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([str(word) for word in words])


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}"
        if minutes >= 60
        else f"{minutes}:{rest:02d}"
    )


class LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            complain(record.getMessage(), "Warning", "yellow")
        else:
            err.print(Text(printable(record.getMessage())))
