"""Connects a Python game to its trainer."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import time
from collections.abc import Callable
from typing import Any

import msgpack
import numpy as np

from gdrl.bridge.options import EDITOR_PORT, LOOPBACK
from gdrl.bridge.wire.framing import FrameReader, frame

RETRY_SECONDS = 0.5
_IDLE_SECONDS = 0.05
_yield_cpu = getattr(os, "sched_yield", lambda: None)


class Connection:
    """Sends and receives messages. It waits for a trainer, so that either may start first."""

    def __init__(self) -> None:
        self.spin_seconds = 0.0
        #: Called now and then while the trainer thinks.
        self.idle: Callable[[], None] = lambda: None
        self._frames = FrameReader()
        self._packer = msgpack.Packer(default=_plain)
        host = os.environ.get("GDRL_HOST") or LOOPBACK
        self._sock = _connect(host, int(os.environ.get("GDRL_PORT") or EDITOR_PORT))
        self._sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, message: dict[str, Any]) -> None:
        """Sends a message. If the trainer has gone, `receive` reports that."""
        data = frame(self._packer.pack(message))
        with contextlib.suppress(OSError):
            self._sock.sendall(data)

    def receive(self) -> dict[str, Any]:
        """Waits for the next message. A closed connection counts as the message `close`."""
        while (body := self._frames.next_frame()) is None or body.startswith(b"{"):
            if body is None:
                if not (data := self._read()):
                    return {"type": "close"}
                self._frames.feed(data)
        message: dict[str, Any] = msgpack.unpackb(body, strict_map_key=False)
        return message

    def close(self) -> None:
        self._sock.close()

    def _read(self) -> bytes:
        spin_until = time.perf_counter() + self.spin_seconds
        while True:
            wait = 0 if time.perf_counter() < spin_until else _IDLE_SECONDS
            if select.select([self._sock], [], [], wait)[0]:
                try:
                    return self._sock.recv(1 << 16)
                except OSError:
                    return b""
            (self.idle if wait else _yield_cpu)()


def _connect(host: str, port: int) -> socket.socket:
    told = False
    while True:
        try:
            return socket.create_connection((host, port))
        except ConnectionRefusedError:
            if not told:
                print(f"Waiting for a trainer on {host}, port {port}. Run: gdrl train", flush=True)
            told = True
            time.sleep(RETRY_SECONDS)


def _plain(value: object) -> object:
    """Converts what msgpack cannot encode in an info: arrays to lists, and the rest to text."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
