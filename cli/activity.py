"""Shows on stderr that a long command is at work: live in a terminal, else as plain lines."""

from __future__ import annotations

import threading
import time
from typing import Self

from rich.console import RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from gdrl.cli import events, terminal

LINE_SECONDS = 5.0


class Activity:
    def __init__(self, title: str) -> None:
        self._title, self._began = title, time.monotonic()
        self._done, self._total, self._steps = 0, 0, 0
        self._over = threading.Event()
        self._live = Live(
            console=terminal.err, get_renderable=self._bar, transient=True, redirect_stdout=False
        )
        self._printer = threading.Thread(target=self._print_lines, daemon=True)

    def rename(self, title: str) -> None:
        self._title = title

    def update(self, done: int, total: int, steps: int = 0) -> None:
        self._done, self._total, self._steps = done, total, steps
        if events.is_progress_due():
            events.emit("progress", done=done, total=total)

    def __enter__(self) -> Self:
        if terminal.err.is_interactive:
            self._live.start(refresh=True)
        else:
            self._printer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        if self._live.is_started:
            self._live.stop()
        else:
            self._printer.join()

    def _words(self) -> Text:
        parts = [f"{self._title} {self._done:,} of {self._total:,}" if self._total else self._title]
        parts += [f"{self._steps:,} steps"] if self._steps else []
        return Text(" | ".join([*parts, terminal.duration(time.monotonic() - self._began)]))

    def _bar(self) -> RenderableType:
        row = Table.grid(padding=(0, 2))
        row.add_row(ProgressBar(self._total or None, self._done, width=20), self._words())
        return row

    def _print_lines(self) -> None:
        while not self._over.wait(LINE_SECONDS):
            terminal.err.print(self._words())
