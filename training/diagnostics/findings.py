"""One thing that a check, a replay or the doctor has found, with its remedy."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warning", "fault"]


@dataclass(frozen=True)
class Finding:
    level: Level
    subject: str
    text: str
    remedy: str = ""

    @classmethod
    def of(cls, level: Level, subject: str, error: Exception) -> Finding:
        text, _, remedy = str(error).partition("\n")
        return cls(level, subject, text, remedy)
