"""Finds a profile's ROM, and makes sure that it is the one whose addresses the profile knows."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from gdrl.engine_plugin.emulators.machine import ProfileFile

MAX_BYTES = 256 << 20
#: The first word of a Nintendo 64 ROM in each of its other byte orders.
_SWAPPED = {b"\x37\x80\x40\x12": "u2", b"\x40\x12\x37\x80": "u4"}


def find(file: ProfileFile, known: Sequence[str] = ()) -> Path:
    """Returns the ROM's checked path. `known` has the checksums to use if the profile has none."""
    profile = file.profile
    if profile.rom is None:
        raise file.mistake(f"{profile.emulator} needs `rom`, the path of the game's file.")
    path, expected = file.file(profile.rom, "rom"), [profile.sha1] if profile.sha1 else known
    if path.stat().st_size > MAX_BYTES:
        raise file.mistake(f"{path} is larger than a ROM may be ({MAX_BYTES >> 20} MB).", "rom")
    content = path.read_bytes() if expected else b""
    checksums = (hashlib.sha1(variant).hexdigest() for variant in _variants(content))
    if expected and not any(checksum in expected for checksum in checksums):
        zipped = "It is a zip file, so try the file inside. " * content.startswith(b"PK")
        raise file.mistake(
            f"{path} has the SHA-1 {hashlib.sha1(content).hexdigest()}, and the profile is for "
            f"{expected[0]}.\n{zipped}Another region or revision uses other addresses, "
            "so rewards would be wrong. Use that ROM, or check the addresses and change `sha1`.",
            "sha1" if profile.sha1 else "rom",
        )
    return path


def _variants(content: bytes) -> Iterator[bytes]:
    """Yields the ROM as catalogues may hash it: without a header, or in another byte order."""
    yield content
    if content.startswith(b"NES\x1a"):
        yield content[16:]
    if len(content) % 1024 == 512:
        yield content[512:]
    if content[:4] in _SWAPPED and len(content) % 4 == 0:
        yield np.frombuffer(content, _SWAPPED[content[:4]]).byteswap().tobytes()
