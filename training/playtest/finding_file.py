"""A finding as a small YAML file. It holds inputs, and names no program."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, JsonValue, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from gdrl.bridge.errors import ConfigError
from gdrl.bridge.options import MAX_SEED
from gdrl.bridge.spec import Space
from gdrl.settings import yaml_file
from gdrl.settings.fields import Count, Real, Section, Whole
from gdrl.settings.validation import validated
from gdrl.training.config.bot import NodePath
from gdrl.training.playtest import routes
from gdrl.training.playtest.findings import Finding, Kind
from gdrl.training.playtest.rollouts import Frame
from gdrl.training.playtest.setup import Setup

FORMAT = 1
SUFFIXES = ".yaml", ".yml"
MOST_VALUES = 200_000
LONGEST_SECONDS = 3600
_HEADING = "# A bug that gdrl playtest found. To see it: gdrl replay THIS_FILE --env-path GAME\n"
_Pair = Annotated[list[Real], Field(min_length=2, max_length=2)]


@dataclass(frozen=True)
class Launch:
    """How the game was started, beyond its path."""

    scene: str | None = None
    args: Sequence[str] = ()
    has_user_data: bool = False


class _Move(Section):
    ticks: Count
    hold: list[str] | None = None
    tap: list[str] | None = None
    click: NodePath | None = None
    pointer: _Pair | None = None
    look: _Pair | None = None
    act: list[dict[str, Whole | list[Real]]] | None = None


class _Frame(Section):
    file: str
    line: Whole
    function: str


class _File(Section):
    format: Count
    kind: Kind
    message: str = ""
    subject: str = ""
    level: str = ""
    position: Annotated[list[Real], Field(max_length=3)] = Field(default_factory=list)
    backtrace: list[_Frame] = Field(default_factory=list)
    scene: Annotated[str, Field(pattern=r"^(res|uid)://")] | None = None
    args: list[str] = Field(default_factory=list)
    has_user_data: bool = False
    seed: Annotated[Whole, Field(ge=0, le=MAX_SEED)] = 0
    is_shrunk: bool = False
    setup: Setup = Setup()
    inputs: list[_Move] = Field(default_factory=list)
    loop: list[_Move] = Field(default_factory=list)

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.kind == "leak" and not self.loop:
            raise ValueError("a leak also needs a `loop`")
        if ".." in (self.scene or ""):
            raise ValueError("`scene` should lie inside the game")
        if sum(move.ticks for move in self.inputs) > LONGEST_SECONDS * self.setup.tick_rate:
            raise ValueError(f"`inputs` should take no more than {LONGEST_SECONDS} s")
        try:
            [Space.parse(space) for own in self.setup.controls.agents for space in own]
        except (LookupError, TypeError):
            raise ValueError("`agents` should list action spaces") from None
        return self


@dataclass(frozen=True)
class Stored:
    finding: Finding
    launch: Launch
    is_shrunk: bool

    def as_yaml(self) -> str:
        own, yaml, text = self.finding, YAML(), io.StringIO()
        # Only a trap's proof makes up inputs of its own.
        setup = own.setup.model_dump(exclude={"controls"})
        if own.kind == "stuck":
            setup["controls"] = own.setup.controls.model_dump(exclude_defaults=True)
        values = {
            "format": FORMAT,
            "kind": own.kind,
            "message": own.message,
            "subject": own.subject,
            "level": own.level,
            "position": _on_one_line([round(at, 2) for at in own.position]),
            "backtrace": [_on_one_line(frame._asdict()) for frame in own.backtrace],
            "scene": self.launch.scene,
            "args": list(self.launch.args),
            "has_user_data": self.launch.has_user_data,
            "seed": own.seed,
            "is_shrunk": self.is_shrunk,
            "setup": {key: _on_one_line(value) for key, value in setup.items() if value},
            "inputs": list(map(_on_one_line, own.moves)),
            "loop": list(map(_on_one_line, own.loop)),
        }
        yaml.width = 1 << 20
        yaml.representer.ignore_aliases = lambda _: True
        yaml.dump(
            {key: one for key, one in values.items() if one or key in ("seed", "inputs")}, text
        )
        return _HEADING + text.getvalue()


def _on_one_line(value: JsonValue) -> Any:
    if not isinstance(value, dict | list):
        return value
    styled = CommentedMap(value) if isinstance(value, dict) else CommentedSeq(value)
    styled.fa.set_flow_style()
    return styled


def files_at(path: Path) -> list[Path]:
    """The findings that a path is, or that lie in it. A playtest's folder has them one deeper."""
    if not path.is_dir():
        return [path] * (path.suffix.lower() in SUFFIXES)
    folder = path / "findings" if (path / "findings").is_dir() else path
    files = (own for own in sorted(folder.iterdir()) if not own.name.startswith("."))
    return [own for own in files if own.suffix.lower() in SUFFIXES]


def read(path: Path) -> Stored:
    source = yaml_file.read(path, "finding", "kind: error", MOST_VALUES)
    if isinstance(number := source.values.get("format"), int) and number > FORMAT:
        raise ConfigError(f"{path} was written by a newer gdrl.\nUpgrade gdrl to open it.")
    if not source.values.keys() & {"kind", "inputs"}:
        raise ConfigError(f"{path} is not a finding.\nGive a file that gdrl playtest wrote.")
    file = validated(_File, source.values, (), [source])
    moves, loop = (
        [own.model_dump(exclude_none=True) for own in part] for part in (file.inputs, file.loop)
    )
    moves += routes.wait(file.setup.whole_steps(ticks := routes.ticks_in(moves)) - ticks)
    finding = Finding(
        *(file.kind, file.message, file.subject, file.setup, file.seed, moves, file.level),
        position=tuple(file.position),
        backtrace=[Frame(**own.model_dump()) for own in file.backtrace],
        loop=loop,
    )
    return Stored(finding, Launch(file.scene, tuple(file.args), file.has_user_data), file.is_shrunk)


def only_reads(rule: str) -> bool:
    """Whether a rule calls nothing but what looks at the game."""
    code = re.sub(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", '""', rule, flags=re.S)
    looks = (
        r"(get|is|has|distance)_\w+|Vector[23]i?|Rect2|(abs|min|max|floor|ceil|round|sign)[fi]?|and"
        r"|or|not|in|get|has|len|size|length|count|find|int|float|bool|str|to_int|contains|keys"
        r"|values|begins_with|ends_with"
    )
    return all(re.fullmatch(looks, name) for name in re.findall(r"(\w+)[\s\x00-\x20]*\(", code))
