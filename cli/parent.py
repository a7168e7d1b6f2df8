"""Lets the program that started a command end it as Ctrl+C would, on any system."""

from __future__ import annotations

import _thread
import contextlib
import os
import threading
import time

import psutil

from gdrl.bridge.errors import ConfigError

POLL_SECONDS = 0.25


def follow(pid: int) -> None:
    """Stops the command when that process ends, or when the line "stop" arrives on stdin."""
    try:
        parent = psutil.Process(pid)
    except psutil.NoSuchProcess:
        raise ConfigError(f"--parent names the process {pid}, which is not running.") from None
    # On Windows, a library that is loaded while a thread reads the standard input can hang.
    requests = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    threading.Thread(target=_await_end, args=[parent], daemon=True).start()
    threading.Thread(target=_await_stop, args=[requests], daemon=True).start()


def _await_end(parent: psutil.Process) -> None:
    # A closed pipe would not tell, since the parent's other children may have inherited it.
    with contextlib.suppress(psutil.NoSuchProcess):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLL_SECONDS)
    _thread.interrupt_main()


def _await_stop(descriptor: int) -> None:
    with contextlib.suppress(OSError), open(descriptor, "rb", buffering=0) as requests:
        if any(line.strip() == b"stop" for line in requests):
            _thread.interrupt_main()
