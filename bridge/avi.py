"""Writes and reads video as Godot's movie writer makes it: JPEG frames in an AVI file."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence

_RATE_SCALE = 1000


def pack(jpegs: Sequence[bytes], size: tuple[int, int], rate: float) -> bytes:
    count = len(jpegs)
    main = struct.pack("<14I", round(1e6 / rate), 0, 0, 0, count, 0, 1, 0, *size, 0, 0, 0, 0)
    timing = struct.pack(
        "<12I", 0, 0, 0, _RATE_SCALE, round(rate * _RATE_SCALE), 0, count, *[0] * 5
    )
    bitmap = struct.pack("<3I2H4s5I", 40, *size, 1, 24, b"MJPG", *[0] * 5)
    stream = _chunk(
        b"LIST", b"strl" + _chunk(b"strh", b"vidsMJPG" + timing) + _chunk(b"strf", bitmap)
    )
    header = _chunk(b"LIST", b"hdrl" + _chunk(b"avih", main) + stream)
    frames = _chunk(b"LIST", b"movi" + b"".join(_chunk(b"00dc", own) for own in jpegs))
    return _chunk(b"RIFF", b"AVI " + header + frames)


def unpack(content: bytes) -> tuple[list[bytes], float]:
    """Returns the frames, and how many of them make a second."""
    frames, rate = [], 60.0
    for name, body in _chunks(memoryview(content)):
        if name == b"avih":
            rate = 1e6 / max(1, struct.unpack_from("<I", body)[0])
        elif name in (b"00dc", b"00db"):
            frames.append(bytes(body))
    return frames, rate


def _chunk(name: bytes, body: bytes) -> bytes:
    return name + struct.pack("<I", len(body)) + body + b"\0" * (len(body) % 2)


def _chunks(content: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Yields the chunks of all lists, in order."""
    at = 0
    while at + 8 <= len(content):
        name, size = struct.unpack_from("<4sI", content, at)
        if name in (b"RIFF", b"LIST"):
            at += 12
        else:
            yield name, content[at + 8 : at + 8 + size]
            at += 8 + size + size % 2
