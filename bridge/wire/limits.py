"""Limits the size of what a game may send. docs/faults.md lists the limits for users."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import msgpack

MAX_HELLO = 1 << 20
MAX_FRAME = 256 << 20
MAX_DEPTH = 32
#: In the lists and maps of one message. Arrays travel as bytes, and do not count.
MAX_ITEMS = 1 << 20
#: In one instance at one time.
MAX_AGENTS = 1 << 16
MAX_WIDTH = 1 << 24
MAX_STAT_NAMES = 256
MAX_TERM_NAMES = 64


def unpack(body: bytes | bytearray) -> Any:
    """Decodes msgpack. Raises ValueError if it is malformed, or would take too much memory."""
    try:
        if len(body) <= MAX_ITEMS:
            return msgpack.unpackb(body, strict_map_key=False)
        return _unpack_counting(body)
    except msgpack.StackError:
        raise _too_deep() from None


def _unpack_counting(body: bytes | bytearray) -> Any:
    items = 0

    def count(container: Collection[Any]) -> Collection[Any]:
        nonlocal items
        items += 1 + len(container)
        if items > MAX_ITEMS:
            raise ValueError(f"it has more than {MAX_ITEMS:,} items")
        return container

    hooks = {"list_hook": count, "object_hook": count}
    sizes = {"max_array_len": MAX_ITEMS, "max_map_len": MAX_ITEMS}
    return msgpack.unpackb(body, strict_map_key=False, **hooks, **sizes)


def check_depth(value: Any, depth: int = 0) -> None:
    """Raises ValueError if `value`, which lies `depth` levels deep, is nested too deeply."""
    if depth >= MAX_DEPTH:
        raise _too_deep()
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, (dict, list, tuple)):
            check_depth(item, depth + 1)


def _too_deep() -> ValueError:
    return ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
