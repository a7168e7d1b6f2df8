"""Turns Ctrl+C and SIGTERM into one exception, held back while a model is in mid-change."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType


class Interrupts:
    def __init__(self) -> None:
        self._holding = False
        self._pending = False

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
        numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
        # nohup has asked that SIGHUP be ignored.
        numbers = [
            n for n in numbers if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN
        ]
        if threading.current_thread() is not threading.main_thread():
            numbers = []
        before = [signal.signal(number, self._on_signal) for number in numbers]
        try:
            yield
        finally:
            for number, handler in zip(numbers, before, strict=True):
                signal.signal(number, handler)

    def hold(self) -> None:
        self._holding = True

    def release(self) -> None:
        self._holding = False
        if self._pending:
            self._pending = False
            raise KeyboardInterrupt

    def _on_signal(self, _number: int, _frame: FrameType | None) -> None:
        if not self._holding:
            # Whoever catches this will want to save in peace.
            self._holding = True
            raise KeyboardInterrupt
        self._pending = True
