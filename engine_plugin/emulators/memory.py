"""Reads the values that a profile names in a game's memory."""

from __future__ import annotations

import functools
import re
import struct
from collections.abc import Callable, Mapping
from typing import Literal

from gdrl.engine_plugin.emulators.profile import Cell


class Memory:
    """Lists the addresses to read, and decodes their bytes into named numbers."""

    def __init__(self, cells: Mapping[str, Cell]) -> None:
        self.addresses: list[int] = []
        self._cells: list[tuple[str, slice, Callable[[bytes], float]]] = []
        for name, cell in cells.items():
            kind, bits, order = re.split(r"(\d+)", cell.type)
            first = len(self.addresses)
            self.addresses += range(cell.address, cell.address + int(bits) // 8)
            read = functools.partial(_number, kind, "little" if order == "le" else "big")
            self._cells.append((name, slice(first, len(self.addresses)), read))

    def decode(self, peeked: bytes) -> dict[str, float]:
        return {name: read(peeked[place]) for name, place, read in self._cells}


def _number(kind: str, order: Literal["little", "big"], raw: bytes) -> float:
    whole = int.from_bytes(raw, order, signed=kind == "i")
    if kind == "f":
        return float(struct.unpack(">f", whole.to_bytes(4))[0])
    if kind == "bcd":
        # Games fill leading places with a blank tile, such as 0xF.
        return int(re.sub("[a-f]", "0", f"{whole:x}"))
    return whole
