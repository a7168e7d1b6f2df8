"""Reads users' YAML files and the paths in them, with errors that name the line."""

from __future__ import annotations

import itertools
import os
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode
from ruamel.yaml.reader import ReaderError

from gdrl.bridge.errors import ConfigError
from gdrl.settings.validation import Keys, Source, shortened

MAX_BYTES = 1 << 20
#: Of keys and values together. The parser reads that many in under a second.
MAX_VALUES = 10_000
_QUOTES = "Put a Windows path in single quotes, or none."


def read(path: Path, noun: str, sample_line: str, max_values: int = MAX_VALUES) -> Source:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read the {noun} {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path} is larger than a {noun} may be ({MAX_BYTES:,} bytes).")
    values, root = _load(content, str(path), max_values)
    if not isinstance(values, dict | None):
        raise ConfigError(f"{path} should hold lines such as `{sample_line}`, space included.")
    return Source(values or {}, lambda keys: f"{path}, line {_line_of(root, keys)}")


def absolute(text: str, base: Path, place: Callable[[], str]) -> str:
    problem = ""
    if re.search(r"[\x00-\x1f\x85\xa0\u2028\u2029]", text) and not os.path.exists(text):
        problem = f"the path {text!r} has a control character in it.\n{_QUOTES}"
    elif os.name != "nt" and re.match(r"[A-Za-z]:[\\/]", text):
        problem = (
            f"{text} is a Windows path, and this is not Windows.\nGive its path on this system."
        )
    if problem:
        raise ConfigError(f"{place()}: {problem}")
    # Backslashes are separators here on every system, so that a config can be shared.
    return os.path.realpath(base / os.path.expanduser(text.replace("\\", "/")))


def parse(content: bytes | str, name: str) -> Any:
    return _load(content, name, MAX_VALUES)[0]


def _load(content: bytes | str, name: str, max_values: int) -> tuple[Any, Node | None]:
    """Returns the values, and the nodes that know their lines."""
    too_many = ConfigError(f"{name} holds more than {max_values:,} keys and values.")
    counter = itertools.count(1)

    class CountingComposer(Composer):
        def compose_node(self, parent: Any, index: Any) -> Any:
            if next(counter) > max_values:
                raise too_many
            return super().compose_node(parent, index)

    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = CountingComposer
    try:
        with warnings.catch_warnings(action="ignore"):
            root = yaml.compose(content)
            values = root and yaml.constructor.construct_document(root)
        # Aliases can make many values of few nodes.
        if any(count > max_values for count, _ in enumerate(_walk(values))):
            raise too_many
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = ", ".join(filter(None, [error.context, error.problem]))
        hint = "\nIndent with spaces, not tabs." if "'\\t'" in problem else ""
        if "\xa0" in (getattr(mark, "buffer", None) or ""):
            hint = "\nIt has a no-break space, as text from a web page may. Type an ordinary one."
        if "double-quoted" in problem:
            hint = f"\n{_QUOTES}"
        raise ConfigError(
            f"{name}, line {mark.line + 1}: {shortened(problem, 200)}.{hint}"
        ) from None
    except ReaderError as error:
        raise ConfigError(
            f"{name} is not UTF-8 text ({error.reason}).\nSave it as UTF-8."
        ) from None
    except RecursionError:
        raise ConfigError(f"{name} is nested too deeply.") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise error if isinstance(error, ConfigError) else ConfigError(f"{name}: {error}") from None
    return values, root


def _walk(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _walk(item)


def _line_of(node: Node | None, keys: Keys) -> int:
    line = node.start_mark.line if node else 0
    for key in keys:
        if isinstance(node, SequenceNode) and key in range(len(node.value)):
            node = node.value[key]
            line = node.start_mark.line
        for name, value in node.value if isinstance(node, MappingNode) else ():
            if name.value == str(key):
                line, node = name.start_mark.line, value
                break
    return int(line) + 1
