"""Makes a closed terminal or pipe end a command as Ctrl+C does, so that it can save its work."""

from __future__ import annotations

import _thread
import errno
import io
import os
import sys
import time

#: A pipe with no reader, a terminal that has gone, and what Windows says of either.
_CLOSED = errno.EPIPE, errno.EIO, errno.EINVAL
_CTRL_CLOSE_EVENT = 2
#: Windows ends a process five seconds after its console was closed.
_CLOSE_SECONDS = 5

if sys.platform == "win32":
    import ctypes

    @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)  # type: ignore[untyped-decorator]
    def _on_console_event(event: int) -> bool:
        """Runs on a thread of its own. A signal handler would return at once, and be too late."""
        if event == _CTRL_CLOSE_EVENT:
            _thread.interrupt_main()
            time.sleep(_CLOSE_SECONDS)  # The process ends as soon as this returns.
        return event == _CTRL_CLOSE_EVENT


class _Stream(io.TextIOWrapper):
    def write(self, text: str, /) -> int:
        try:
            super().write(text)
        except OSError as error:
            self._discard_output(error)
        return len(text)

    def flush(self) -> None:
        try:
            super().flush()
        except OSError as error:
            self._discard_output(error)

    def _discard_output(self, error: OSError) -> None:
        if error.errno not in _CLOSED:
            raise error
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), self.fileno())
        _thread.interrupt_main()


def guard() -> None:
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(_on_console_event, True)
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            # A pipe on Windows may have a code page that lacks the letters of a name.
            own = _Stream(stream.buffer, stream.encoding, "backslashreplace", line_buffering=True)
            setattr(sys, name, own)
