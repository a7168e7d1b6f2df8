"""Reads just enough GDScript to tell names from text, and one member from the next."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""\#[^\n]*
    | \"\"\".*?\"\"\" | \'\'\'.*?\'\'\' | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
    | (?:\$|(?<![\w)\]])%(?=[A-Z]))[\w/%]+
    | (?P<name>[^\W\d]\w*)""",
    re.VERBOSE | re.DOTALL,
)
_MEMBER = re.compile(
    r"^(?:@\w+(?:\([^\n]*?\))?[ \t]+|static[ \t]+)*(func|var|const|signal|enum)[ \t]+(\w+)", re.M
)
_NEXT_STATEMENT = re.compile(r"^[^\s#)\]}]", re.M)


@dataclass(frozen=True)
class Member:
    """Locates a function, variable, constant, signal or enum in a script's text."""

    kind: str
    name: str
    start: int
    end: int


def names_in(text: str, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
    """Yields the identifiers in a script, leaving out comments, strings and node paths."""
    tokens = _TOKEN.finditer(text, start, len(text) if end is None else end)
    return (token for token in tokens if token["name"])


def is_attribute(name: re.Match[str]) -> bool:
    before = name.string[max(0, name.start() - 6) : name.start()]
    return before.endswith(".") and not re.search(r"\b(self|super)\.$", before)


def members_of(text: str) -> Iterator[Member]:
    for found in _MEMBER.finditer(text):
        following = _NEXT_STATEMENT.search(text, found.end())
        end = following.start() if following else len(text)
        yield Member(found[1], found[2], found.start(), end)


def renamed(text: str, old: str, new: str) -> str:
    return _TOKEN.sub(lambda token: new if token["name"] == old else token[0], text)


def class_name_of(text: str) -> str | None:
    found = re.search(r"^\ufeff?(?:@\w+\s+|extends \S+[ \t]+)?class_name\s+(\w+)", text, re.M)
    return found[1] if found else None


class ClassHierarchy:
    """Knows which script extends which, by their paths."""

    def __init__(self, scripts: Mapping[str, str]) -> None:
        by_class = {class_name_of(text): path for path, text in scripts.items()}
        self._parents: dict[str, str] = {}
        for path, text in scripts.items():
            line = r"^\ufeff?(?:@\w+\s+|class_name \w+[ \t]+)*extends\s+(?:[\"'](.+?)[\"']|(\w+))"
            if found := re.search(line, text, re.M):
                file, name = found.groups()
                self._parents[path] = resolve(file, path) if file else by_class.get(name, "")

    def ancestors(self, path: str) -> list[str]:
        """Returns the scripts that this one inherits from, nearest first."""
        line: list[str] = []
        while (path := self._parents.get(path, "")) and path not in line:
            line.append(path)
        return line


def resolve(reference: str, source: str) -> str:
    """Turns a reference in the file `source` into a path relative to the project."""
    if reference.startswith("res://"):
        return reference.removeprefix("res://")
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), reference))
