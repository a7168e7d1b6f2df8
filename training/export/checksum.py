"""The checksum of a policy's file: its last metadata, and the SHA-256 of all bytes before it."""

from __future__ import annotations

import hashlib

KEY = "sha256"
#: Holds the checksum's place while the file is made.
BLANK = "0" * 64


def sealed(content: bytes) -> bytes:
    assert content.endswith(BLANK.encode())
    return content[: -len(BLANK)] + of(content).encode()


def of(content: bytes) -> str:
    return hashlib.sha256(content[: -len(BLANK)]).hexdigest()
