"""Writes commands for a person to paste into their terminal."""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path


def command(*words: str | Path) -> str:
    """Quotes the words for the shell that the person is likely to have."""
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    line = " ".join(_quoted(str(word)) for word in words)
    # cmd sets the one, and Git's bash the other.
    is_powershell = not {"PROMPT", "SHELL"} & os.environ.keys()
    # PowerShell would take a line that begins with a quote for a string.
    return f"& {line}" if is_powershell and line.startswith('"') else line


def _quoted(word: str) -> str:
    return word if re.fullmatch(r"[\w\\/:.=+-]+", word) else f'"{word}"'
