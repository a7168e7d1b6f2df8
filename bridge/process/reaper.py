"""Ends games whose trainer has died, even by SIGKILL, and even if they are frozen.

It also ends what a game has started. Godot puts such a process in a session of its own, so it is
found by a mark in the environment that it has inherited.

This file is also the program that does it: a small process which reads "+PID MARK" and "-PID" lines
from a pipe. The pipe closes only when the trainer is gone or done.
"""

from __future__ import annotations

import contextlib
import importlib.util
import os
import signal
import subprocess
import sys
from typing import Any

#: Holds a mark for each game that a process descends from.
MARKS = "GDRL_MARKS"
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
        psutil = importlib.util.find_spec("psutil")
        assert psutil and psutil.origin
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, os.path.dirname(os.path.dirname(psutil.origin))],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            **OWN_GROUP,
        )

    def watch(self, pid: int, mark: str = "") -> None:
        self._send(f"+{pid} {mark}")

    def forget(self, pid: int) -> None:
        """Call this when the game has ended. What it has left running is then killed."""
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


def _kill_marked(mark: str, since: float) -> None:
    import psutil

    for process in psutil.process_iter() if mark else ():
        with contextlib.suppress(psutil.Error, OSError):
            if process.create_time() >= since and mark in process.environ().get(MARKS, ""):
                process.kill()


def _main() -> None:
    sys.path.append(sys.argv[1])
    import psutil

    # Older processes are none of ours. The system's clock may be set back a little meanwhile.
    since = psutil.Process().create_time() - 60
    watched: dict[int, str] = {}
    for line in sys.stdin:
        word, _, mark = line.strip().partition(" ")
        if (number := int(word)) == 0:
            break
        if number > 0:
            watched[number] = mark
        elif -number in watched:
            _kill_marked(watched.pop(-number), since)
    for pid in watched:
        kill_group(pid)
    for mark in watched.values():
        _kill_marked(mark, since)


if __name__ == "__main__":
    _main()
