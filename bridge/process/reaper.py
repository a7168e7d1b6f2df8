"""Ends games whose trainer has died, even by SIGKILL, and even if they are frozen.

This file is also the program that does it: a small process which reads "+PID" and "-PID" lines
from a pipe. The pipe closes only when the trainer is gone or done.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from typing import Any

#: Keeps a child out of reach of the terminal's Ctrl+C, which is the trainer's to handle.
OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    # With no console of its own, it would end together with the trainer's window.
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    OWN_GROUP = {"start_new_session": True}


def kill_group(pid: int) -> None:
    """Kills a process that was started with `OWN_GROUP`, and on POSIX what it started."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


class Reaper:
    """Starts the watchdog process, and tells it which games to kill if the trainer dies."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            **OWN_GROUP,
        )

    def watch(self, pid: int) -> None:
        self._send(f"+{pid}")

    def forget(self, pid: int) -> None:
        self._send(f"-{pid}")

    def close(self) -> None:
        # A forked child may hold the pipe open too, so closing it is not enough.
        self._send("0")
        assert self._process.stdin
        self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(5)

    def _send(self, line: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(f"{line}\n".encode())


def _main() -> None:
    watched = set()
    for number in map(int, sys.stdin):
        if number == 0:
            break
        if number > 0:
            watched.add(number)
        else:
            watched.discard(-number)
    for pid in watched:
        kill_group(pid)


if __name__ == "__main__":
    _main()
