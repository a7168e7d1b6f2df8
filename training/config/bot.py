"""What a bot.yaml may say of a game that has no agent. docs/no-code.md describes each key."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from gdrl.settings.fields import Count, NonNegative, Positive, Real, Section

FORMAT = 1
#: A description with all of these needs no discovery.
REQUIRED = ("scene", "controls", "score", "sees", "decision_seconds", "episode_seconds")
EVENTS = ("reload", "scene", "pause", "player_gone", "player_stopped", "respawn", "still")
SECONDS = "seconds"
MOST_PLACES = 64
_FORMS = "a name, a list of names, {tap: [left, right]}, {pointer_x: 12} or {mouse: 600}"


def _like(pattern: str, example: str) -> AfterValidator:
    def checked(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"should be {example}")
        return text

    return AfterValidator(checked)


def _control(entry: Any) -> Any:
    ((form, value),) = (
        entry.items() if isinstance(entry, dict) and len(entry) == 1 else [("", entry)]
    )
    names = value if isinstance(value, list) else [value]
    is_right = {
        **dict.fromkeys(["", "tap", "axis"], names and all(isinstance(n, str) for n in names)),
        **dict.fromkeys(["pointer_x", "pointer_y"], value in range(2, MOST_PLACES + 1)),
        "mouse": type(value) in (int, float) and 0 < value < 1e6,
    }
    if not is_right.get(form):
        raise ValueError(f"should be {_FORMS}")
    return entry


def _as(key: str) -> BeforeValidator:
    """Lets a text stand for an entry with only that key."""
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given)


_NODE, _PROPERTY = r"/root(/[^/:]+)+", r"/root(/[^/:]+)+(:[^/:]+)+"
NodePath = Annotated[str, _like(_NODE, "a node, such as /root/Main/Player")]
PropertyPath = Annotated[str, _like(_PROPERTY, "a node and its property, as in /root/Main:score")]
_ScorePath = Annotated[
    str,
    _like(
        rf"{SECONDS}|{_PROPERTY}|(res://.+|\w+):\w+",
        "a property such as /root/Main:score, a kind's such as res://coin.tscn:gone, or seconds",
    ),
]
_When = Annotated[
    str,
    _like(
        "|".join([*EVENTS, _PROPERTY]),
        f"a property such as /root/Main:game_over, or one of {', '.join(EVENTS)}",
    ),
]
_Few = Annotated[Count, Field(le=MOST_PLACES)]


class _Part(Section):
    @model_serializer(mode="wrap")
    def _without_gaps(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value is not None}


class Step(_Part):
    click: NodePath | None = None
    press: str | None = None
    wait: Annotated[NonNegative, Field(le=20)] | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if len(self.model_dump()) != 1:
            raise ValueError("should have one of click, press and wait")
        return self


class Term(_Part):
    path: _ScorePath
    weight: Real = 1.0
    #: Its falls cost nothing, as when it is spent.
    gains_only: bool | None = None


class Ending(_Part):
    when: _When
    equals: bool | Real | None = None
    at_most: Real | None = None
    #: The node that respawns.
    of: NodePath | None = None
    reward: Real = 0.0

    @model_validator(mode="after")
    def _names_its_node(self) -> Self:
        if (self.when == "respawn") != (self.of is not None):
            raise ValueError("should have `of` if, and only if, it has `when: respawn`")
        return self


class Variable(_Part):
    path: PropertyPath
    #: For a text: those that it may be.
    values: list[str] | None = None


class Things(_Part):
    kind: str
    count: _Few = 3
    variables: list[str] | None = None


class Pieces(_Part):
    kind: str
    variable: str | None = None
    values: _Few | None = None


class Board(_Part):
    first_cell: Annotated[list[Real], Field(min_length=2, max_length=2)]
    spacing: Annotated[list[Positive], Field(min_length=2, max_length=2)]
    cells: Annotated[list[_Few], Field(min_length=2, max_length=2)]
    pieces: Annotated[list[Annotated[Pieces, _as("kind")]], Field(min_length=1, max_length=16)]

    @property
    def width(self) -> int:
        """Of its observation."""
        return self.cells[0] * self.cells[1] * sum(own.values or 1 for own in self.pieces)


class Sees(_Part):
    dimensions: Literal[2, 3]
    range: Positive
    #: The controls turn the player, so it sees in its own frame.
    turns: bool | None = None
    walls: bool | None = None
    variables: Annotated[list[Annotated[Variable, _as("path")]], Field(max_length=64)] | None = None
    things: Annotated[list[Annotated[Things, _as("kind")]], Field(max_length=32)] | None = None
    board: Board | None = None

    def sets(self) -> dict[str, int]:
        """By each kind of which it sees several: how many numbers the addon gives for one."""
        several = (own for own in self.things or () if own.count > 1)
        return {own.kind: 1 + 3 * self.dimensions + len(own.variables or ()) for own in several}


class Description(_Part):
    """Discovery fills in what is left out."""

    format: Annotated[Count, Field(le=FORMAT)] = FORMAT
    start: Annotated[list[Step], Field(max_length=50)] | None = None
    scene: Annotated[str, _like("res://.+", "a scene, such as res://level.tscn")] | None = None
    controls: (
        Annotated[
            list[Annotated[Any, AfterValidator(_control)]], Field(min_length=1, max_length=32)
        ]
        | None
    ) = None
    player: NodePath | None = None
    #: For a player that is spawned anew under another name.
    player_kind: str | None = None
    score: (
        Annotated[list[Annotated[Term, _as("path")]], Field(min_length=1, max_length=16)] | None
    ) = None
    ends: Annotated[list[Annotated[Ending, _as("when")]], Field(max_length=16)] | None = None
    decision_seconds: Annotated[Positive, Field(le=10)] | None = None
    episode_seconds: Annotated[Positive, Field(le=86400)] | None = None
    sees: Sees | None = None

    @property
    def is_complete(self) -> bool:
        return all(getattr(self, key) is not None for key in REQUIRED)
