"""Splits a byte stream into frames: a 4-byte little-endian length, then that many bytes."""

from __future__ import annotations

from gdrl.bridge.errors import GameError
from gdrl.bridge.wire.limits import MAX_FRAME


def frame(body: bytes) -> bytes:
    return len(body).to_bytes(4, "little") + body


class FrameReader:
    """Cuts frames out of a byte stream, however it was split."""

    def __init__(self, limit: int = MAX_FRAME) -> None:
        self.limit = limit
        self._buffer = bytearray()

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next_frame(self) -> bytearray | None:
        if len(self._buffer) < 4:
            return None
        size = int.from_bytes(self._buffer[:4], "little")
        if size > self.limit:
            raise GameError(
                f"The game announced a message of {size:,} bytes; the limit is {self.limit:,}."
            )
        if len(self._buffer) < 4 + size:
            return None
        body = self._buffer[4 : 4 + size]
        del self._buffer[: 4 + size]
        return body
