"""Writes a description as a bot.yaml, with the evidence for each line as its comment."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML

from gdrl.bridge.text import one_line
from gdrl.training.config.bot import FORMAT, Description

#: A line, a list of lines, or a mapping of either.
Part = Any

_HEADING = "# How gdrl plays this game. Correct any line, and give the file to gdrl train --bot."


@dataclass(frozen=True)
class Line:
    value: Any
    evidence: str = ""
    #: Why it may be wrong, and what else it could be.
    doubt: str = ""


@dataclass(frozen=True)
class BotFile:
    parts: Mapping[str, Part]
    #: By input: why it is no control.
    left_out: Mapping[str, str] = field(default_factory=dict)
    #: What discovery also learns: the path of the level's root, and the ticks in a second.
    root: str = ""
    tick_rate: int = 0

    @classmethod
    def of(cls, description: Description, evidence: str = "") -> BotFile:
        values = description.model_dump(exclude={"format"})
        return cls({key: _as_part(value, evidence) for key, value in values.items()})

    @property
    def description(self) -> Description:
        return Description.model_validate(values_of(self.parts))

    @property
    def doubts(self) -> list[str]:
        return [
            f"{key}: {line.doubt}"
            for key, part in self.parts.items()
            for line in _lines_in(part)
            if line.doubt
        ]

    def as_json(self) -> dict[str, Any]:
        return {"player": None, **self.description.model_dump(), "doubts": self.doubts}

    def as_yaml(self) -> str:
        lines = [_HEADING, f"format: {FORMAT}"]
        for key, part in self.parts.items():
            lines += _yaml(key, part, "")
            for why in dict.fromkeys(self.left_out.values()) if key == "controls" else ():
                names = ", ".join(name for name, own in self.left_out.items() if own == why)
                lines.append(one_line(f"  # Left out: {names} ({why})"))
        return "\n".join(lines) + "\n"


def _as_part(value: Any, evidence: str) -> Part:
    if isinstance(value, dict) and "dimensions" in value:
        return {key: _as_part(own, "") for key, own in value.items()}
    return (
        [Line(one, evidence) for one in value] if isinstance(value, list) else Line(value, evidence)
    )


def values_of(part: Part) -> Any:
    if isinstance(part, Mapping):
        return {key: values_of(own) for key, own in part.items()}
    return list(map(values_of, part)) if isinstance(part, list) else part.value


def _lines_in(part: Part) -> Iterator[Line]:
    if isinstance(part, Line):
        yield part
    else:
        for own in part.values() if isinstance(part, Mapping) else part:
            yield from _lines_in(own)


def _yaml(key: str, part: Part, indent: str) -> Iterator[str]:
    if isinstance(part, Line):
        yield f"{indent}{key}: {_commented(part)}"
    elif isinstance(part, Mapping):
        yield f"{indent}{key}:"
        for name, own in part.items():
            yield from _yaml(name, own, f"{indent}  ")
    else:
        yield f"{indent}{key}:{'' if part else ' []'}"
        yield from (f"{indent}  - {_commented(line)}" for line in part)


def _commented(line: Line) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = True, 1 << 20
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump([line.value], text)
    notes = [line.evidence, line.doubt and f"DOUBT: {line.doubt}"]
    comment = one_line(". ".join(filter(None, notes)))
    return text.getvalue().strip()[1:-1] + (f"  # {comment}" if comment else "")
