"""Reads and edits the text of project.godot, and leaves all else in it as it is."""

from __future__ import annotations

import re
from dataclasses import dataclass

_TOKENS = re.compile(
    r"""(?P<text>"(?:\\.|[^"\\])*") | ;[^\n]*
    | ^(?:\xef\xbb\xbf|\ufeff)?[ \t]*\[[ \t]*(?P<section>[A-Za-z_][\w.-]*)[ \t]*\]
    | ^[ \t]*(?P<key>[\w/.-]+)[ \t]*=""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)


@dataclass
class _Entry:
    #: Where its value begins.
    start: int
    #: The quoted texts in its value.
    texts: list[str]


def has(settings: str, name: str) -> bool:
    """`name` has the section first, as in "editor_plugins/enabled"."""
    return name in _parse(settings)[1]


def lists(settings: str, name: str, text: str) -> bool:
    entry = _parse(settings)[1].get(name)
    return entry is not None and f'"{text}"' in entry.texts


def with_setting(settings: str, name: str, value: str) -> str:
    """Adds a setting that it does not have yet."""
    section, _, key = name.partition("/")
    newline = "\r\n" if "\r\n" in settings else "\n"
    if (start := _parse(settings)[0].get(section)) is None:
        return settings.rstrip() + newline.join(["", "", f"[{section}]", "", f"{key}={value}", ""])
    rest = settings[start:]
    gap = "" if re.match(r"\s*\w", rest) else newline
    rest = re.sub(r"\A[ \t]*(\r?\n){0,2}", "", rest)
    return f"{settings[:start]}{newline * 2}{key}={value}{newline}{gap * bool(rest)}{rest}"


def with_listed(settings: str, name: str, text: str) -> str:
    """Adds a text to a setting that is a list of them."""
    entry, alone = _parse(settings)[1].get(name), f'PackedStringArray("{text}")'
    if entry is None:
        return with_setting(settings, name, alone)
    before, value = settings[: entry.start], settings[entry.start :]
    if opening := re.match(r"[ \t]*(\w+[ \t]*\(|\[)", value):
        return f'{before}{opening[0]}"{text}"{", " * bool(entry.texts)}{value[opening.end() :]}'
    return before + re.sub(r"\A[^\r\n]*", alone, value)


def _parse(settings: str) -> tuple[dict[str, int], dict[str, _Entry]]:
    """Where each section's heading ends, and each setting. As in Godot, the last of a name wins."""
    sections, entries = {}, {}
    section, entry = "", _Entry(0, [])
    for token in _TOKENS.finditer(settings):
        if token["section"]:
            section = token["section"]
            sections[section] = token.end()
        elif token["key"]:
            entry = entries[f"{section}/{token['key']}"] = _Entry(token.end(), [])
        elif token["text"]:
            entry.texts.append(token["text"])
    return sections, entries
