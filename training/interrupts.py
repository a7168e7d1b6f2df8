"""Turns each signal that would end the process into KeyboardInterrupt, at a safe moment."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType

_ENDINGS = "SIGTERM", "SIGHUP", "SIGBREAK"
#: These end a process too, unless its script has a use for them. Job schedulers send several.
_OTHERS = "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGALRM"


class Interrupts:
    def __init__(self) -> None:
        self._holding = False
        self._pending = False

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        numbers = [signal.SIGINT]
        # nohup has asked that SIGHUP be ignored.
        numbers += [n for n in _signals(*_ENDINGS) if signal.getsignal(n) != signal.SIG_IGN]
        numbers += [n for n in _signals(*_OTHERS) if _is_free(signal.getsignal(n))]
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


def _signals(*names: str) -> list[signal.Signals]:
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


def _is_free(handler: object) -> bool:
    return handler == signal.SIG_DFL or isinstance(getattr(handler, "__self__", None), Interrupts)
