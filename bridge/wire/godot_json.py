"""Reads what Godot's JSON.stringify() writes, which is not always JSON."""

from __future__ import annotations

import json
from typing import Any


def loads(text: str) -> Any:
    r"""Godot leaves control characters as they are, but for a \v, which JSON lacks."""
    return json.loads(text.replace("\\\\", "\\u005c").replace("\\v", "\v"), strict=False)
